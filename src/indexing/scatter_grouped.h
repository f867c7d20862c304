// ScatterPath::kGrouped: sorts the picks by their target row, so that each row's total stays in
// registers until it is complete.
#pragma once

#include "indexing/scatter_job.h"

namespace strew {

// The weights must be float32. Returns false if the job has to be run again by another path: either
// every pick is skipped, or the kernel met a float16 value that it cannot load exactly.
bool ScatterGrouped(const ScatterJob& job, const Tensor& target);

}  // namespace strew
