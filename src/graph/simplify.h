#pragma once

#include "graph/stage_builder.h"

namespace strew {

// Whether a step's result is its first input's storage, under some shape.
bool IsView(const Step& step);

// The first pass on a stage. It removes views, moves gathers before the conversion of their tables,
// delays explicit broadcasts, and rewrites some scatters of exporters and gradients as plain ones.
void Simplify(StageBuilder& builder);

}  // namespace strew
