// Element-wise steps for other ops to build on.
#pragma once

#include "core/tensor.h"
#include "kernels/map.h"

namespace strew {

// Operands broadcast to `out`, which may be one of them, and are read in its compute type.
void Combine(Binary op, const Tensor& a, const Tensor& b, const Tensor& out);
void Transform(Unary op, const Tensor& x, const Tensor& out);

// A new tensor with the shape of `a`, to which `b` broadcasts: bool for a comparison, else of the
// dtype of `a`.
Tensor Combined(Binary op, const Tensor& a, const Tensor& b);

}  // namespace strew
