#pragma once

#include "graph/stage_builder.h"

namespace strew {

// A chain is a gather of rows, perhaps a product with weights, and then a reduction. This replaces
// each chain with the op that has one kernel for all of it: gatherReduce if it ends in a scatter,
// embeddingBag if it ends in a reduction over the picks, and gatherDot for the dot of two gathers.
// If the whole stage `is_on_wasm`, most chains of narrow rows are left for a region, which is
// faster.
void FuseChains(StageBuilder& builder, bool is_on_wasm);

}  // namespace strew
