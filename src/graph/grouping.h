#pragma once

#include "graph/stage_builder.h"

namespace strew {

// The last pass on a stage. It groups steps that can share one pass over their rows. Each group
// becomes one step with a region, on wasm or on the GPU.
void FormRegions(StageBuilder& builder);

}  // namespace strew
