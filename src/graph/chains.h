#pragma once

#include "graph/draft.h"

namespace strew {

// Turns gathers, their weights and their reduction into the one op that has a kernel for all that:
// gatherReduce, embeddingBag or gatherDot.
void FuseChains(Draft& draft);

}  // namespace strew
