// A table's summary usually has the count, the mean and the deviation of each group. The pass that
// finds a variance finds the other two on the way, so this has it give them too.
#pragma once

#include "graph/stage_builder.h"

namespace strew {

// For each segmentVariance on wasm, replaces it and the bincount and mean of the same segments by
// one step.
void ShareMoments(StageBuilder& builder);

}  // namespace strew
