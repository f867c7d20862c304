#pragma once

#include "graph/stage_builder.h"

namespace strew {

// Turns gathers, their weights and their reduction into the one op that has a kernel for all that:
// gatherReduce, embeddingBag or gatherDot.
void FuseChains(StageBuilder& builder);

}  // namespace strew
