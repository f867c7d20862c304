// Runs a ScatterJob by the path that scatter_path.h chooses. Every scatter, segment reduction, sum
// over edges and embedding bag comes through here.
#pragma once

#include "indexing/scatter_job.h"

namespace strew {

// Each row takes its picks in their given order, and a float sum is cut into blocks or parts at the
// same picks every time, so neither the thread count nor the index cache changes the bits.
//
// Under Start::kSelf and Start::kOverwrite, the cost is in proportion to the number of picks and
// not to the size of the target, and a failure leaves the target untouched.
void ScatterRows(const ScatterJob& job, const Tensor& target);

// ResolveRows and then ScatterRows, for a job with no `to`, `from` or weights. The target must be a
// new tensor, because a bad index may be found only after part of it has been written.
// `mask` is that of RowStream.
void ScatterByIndices(ScatterJob job, const Tensor& indices, const char* name, Bounds bounds,
                      const Tensor& target, const Tensor* mask = nullptr);

// The table in which a job keeps its running totals. That is `target` itself, unless the job's
// AccumulatorType is wider. Then it is a new table that starts as the target would, `job` is
// changed to suit it, and the caller must round it into the target at the end.
Tensor AccumulatorsFor(ScatterJob& job, const Tensor& target);

}  // namespace strew
