// ScatterPath::kAccumulated: reduces narrow rows into the tables of accumulators.h. The target is
// written only after the last pick, so a failure leaves it untouched.
#pragma once

#include "indexing/scatter_job.h"

namespace strew {

// The picks come from `stream` if there is one, and otherwise from the job's `to`.
void ScatterNarrow(const ScatterJob& job, const Tensor& target, RowStream* stream = nullptr);

}  // namespace strew
