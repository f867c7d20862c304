#pragma once

#include "core/indexing.h"
#include "core/tensor.h"
#include "ops/op.h"

namespace strew {

// The sum, min or max of `x` along the middle axis of `split`, in WideComputeType(x.dtype). Only
// the result's size means anything, not its shape.
Tensor ReduceSplit(const Tensor& x, const AxisSplit& split, Reduce reduce);

}  // namespace strew
