// Sums, means and extremes over axes.
#pragma once

#include "core/indexing.h"
#include "core/tensor.h"
#include "core/walk.h"

namespace strew {

// The sum, min or max of `x` along the middle axis of `split`, in WideComputeType(x.dtype). Only
// the result's size means anything, not its shape.
Tensor ReduceSplit(const Tensor& x, const AxisSplit& split, Reduce reduce);

// ReduceSplit along `axis`, shaped to broadcast against `x`.
Tensor ReduceKeepingAxis(const Tensor& x, int axis, Reduce reduce);

// A walk over `input` whose operand 0 is `kept`, so that the reduced axes have a stride of 0.
Walk ReductionWalk(const Shape& input, const Shape& kept);

// The sum, mean, min or max of `x` along a ReductionWalk. It may share the storage of `x`.
Tensor ReduceWalk(const Tensor& x, Walk walk, Reduce reduce, DType dtype, const Shape& shape);

}  // namespace strew
