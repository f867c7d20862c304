#pragma once

#include "graph/stage_builder.h"

namespace strew {

// The last pass on a stage. It groups steps that can share one pass over their rows. A group on
// wasm becomes one step with a region; one on the GPU is marked to run as one kernel.
void FormRegions(StageBuilder& builder);

}  // namespace strew
