// Sums, means and extremes over axes.
#pragma once

#include "core/indexing.h"
#include "core/tensor.h"
#include "core/walk.h"
#include "kernels/overflow.h"

namespace strew {

// The sum, min or max of `x` along the middle axis of `split`, in WideComputeType(x.dtype). The
// result has the right number of elements, but the caller must give it a shape.
Tensor ReduceSplit(const Tensor& x, const AxisSplit& split, Reduce reduce);

// ReduceSplit for regions: it works on raw elements in their own dtype, stays on the calling
// thread, and allocates nothing. Along a short axis of float32, it can also take a mean.
void ReduceBlock(uint8_t* out, const uint8_t* source, const AxisSplit& split, Reduce reduce,
                 DType dtype, OverflowWatch* watch = nullptr);

// ReduceSplit along `axis`, shaped to broadcast against `x`.
Tensor ReduceKeepingAxis(const Tensor& x, int axis, Reduce reduce);

// Describes a reduction as a walk over `input`. Operand 0 moves through the result, whose shape
// `kept` has size 1 on the reduced axes. So an axis is reduced if its stride is 0.
Walk ReductionWalk(const Shape& input, const Shape& kept);

// If a ReductionWalk reduces one run of adjacent axes, this splits the input around that run. If it
// reduces several runs, or none, the split's `length` is 0.
AxisSplit OnlyReducedAxis(const Walk& walk);

// The dtype in which a reduction first adds or compares the input's elements. `width` is the length
// of the result's rows.
DType FirstStepType(DType dtype, Reduce reduce, size_t width);

// The sum, mean, min or max of `x` along a ReductionWalk, in `dtype`. The result may share the
// storage of `x`. With a `watch`, an integer sum that may have overflowed is reported to the watch,
// and one that certainly did is an error.
Tensor ReduceWalk(const Tensor& x, Walk walk, Reduce reduce, DType dtype, const Shape& shape,
                  OverflowWatch* watch = nullptr);

}  // namespace strew
