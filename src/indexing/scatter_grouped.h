// The path of ScatterRows that sorts the picks by row, and keeps each row's total in registers.
#pragma once

#include "indexing/scatter_job.h"

namespace strew {

// Returns false if the job is better done otherwise, or the kernel declines it. The job has
// `terms`, and weights of that dtype, `heads` for each pick.
bool TryScatterGrouped(const ScatterJob& job, size_t heads, const Tensor& target);

}  // namespace strew
