#pragma once

#include "graph/stage_builder.h"

namespace strew {

// Whether a step's result is its first input's storage, under some shape.
bool IsView(const Step& step);

// Removes views, and turns scatters that exporters and gradients spell out into plain ones.
void Simplify(StageBuilder& builder);

}  // namespace strew
