#pragma once

#include "graph/stage_builder.h"

namespace strew {

// Turns narrow scatters whose results are only added or subtracted into one scatter, with one
// target. It runs after placement, and changes only steps that are on wasm.
void MergeScatterSums(StageBuilder& builder);

}  // namespace strew
