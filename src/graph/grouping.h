#pragma once

#include "graph/draft.h"

namespace strew {

// Replaces steps on wasm that can share one pass over their rows with a region.
void FormRegions(Draft& draft);

}  // namespace strew
