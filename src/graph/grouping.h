#pragma once

#include "graph/stage_builder.h"

namespace strew {

// Replaces steps on wasm that can share one pass over their rows with a region.
void FormRegions(StageBuilder& builder);

}  // namespace strew
