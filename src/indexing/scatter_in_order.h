// ScatterPath::kInOrder and kInOrderInBlocks: takes the picks as they come, and updates each row of
// the target where it lies.
#pragma once

#include "indexing/scatter_job.h"

namespace strew {

// The target must have the job's AccumulatorType. A pick has at most one weight, of the job's
// TermType. A mean, or a sum in blocks, must have a single batch.
void ScatterInOrder(const ScatterJob& job, const Tensor& target, bool sums_in_blocks);

}  // namespace strew
