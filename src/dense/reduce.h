// Sums, means and extremes over axes.
#pragma once

#include "core/indexing.h"
#include "core/tensor.h"
#include "core/walk.h"
#include "kernels/overflow.h"

namespace strew {

// The sum, min or max of `x` along the middle axis of `split`, in WideComputeType(x.dtype). Only
// the result's size means anything, not its shape.
Tensor ReduceSplit(const Tensor& x, const AxisSplit& split, Reduce reduce);

// ReduceSplit of plain elements, in their own dtype, on this thread and with no allocation.
// Along a short axis of float32 it takes means too.
void ReduceBlock(uint8_t* out, const uint8_t* source, const AxisSplit& split, Reduce reduce,
                 DType dtype, OverflowWatch* watch = nullptr);

// ReduceSplit along `axis`, shaped to broadcast against `x`.
Tensor ReduceKeepingAxis(const Tensor& x, int axis, Reduce reduce);

// A walk over `input` whose operand 0 is `kept`, so that the reduced axes have a stride of 0.
Walk ReductionWalk(const Shape& input, const Shape& kept);

// A ReductionWalk around its one run of reduced axes. `length` is 0 if it has several, or none.
AxisSplit OnlyReducedAxis(const Walk& walk);

// What a reduction adds or compares the elements in, where the rows that it gives are `width` wide.
DType FirstStepType(DType dtype, Reduce reduce, size_t width);

// The sum, mean, min or max of `x` along a ReductionWalk, in `dtype`. It may share the storage of
// `x`. An integer sum that has a `watch` reports a possible overflow there, or fails on a sure one.
Tensor ReduceWalk(const Tensor& x, Walk walk, Reduce reduce, DType dtype, const Shape& shape,
                  OverflowWatch* watch = nullptr);

}  // namespace strew
