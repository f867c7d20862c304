// The one routine behind every scatter, segment reduction, fused gather and bag.
#pragma once

#include "indexing/scatter_job.h"

namespace strew {

// Each row takes its picks in their own order, and a float32 sum in the blocks of
// kernels/totals.h, so every path and thread count gives the same bits. Under Start::kSelf and
// Start::kOverwrite the cost follows the picks, not the target, and the target is untouched if
// this fails.
void ScatterRows(const ScatterJob& job, const Tensor& target);

// ResolveRows and ScatterRows, for a job with no `to`, `from` or weights. The target must be new:
// a bad index may be found only after some of it is written.
void ScatterByIndices(ScatterJob job, const Tensor& indices, const char* name, Bounds bounds,
                      const Tensor& target);

// What the target's rows are reduced in.
DType TotalsType(const ScatterJob& job, const Tensor& target);

}  // namespace strew
