// Element-wise arithmetic on whole tensors, with broadcasting. The element-wise ops run through
// these functions, and other ops, such as softmax, use them as building blocks.
#pragma once

#include <span>

#include "core/string.h"
#include "core/tensor.h"
#include "core/walk.h"
#include "kernels/map.h"

namespace strew {

// The walk that visits each element of `shape` together with the matching element of each of
// `operands`, which are broadcast to that shape.
Walk BroadcastWalk(const Shape& shape, std::span<const Tensor* const> operands);

constexpr bool Compares(Binary op) { return op >= Binary::kLess; }

// The kernel for a binary op, the dtypes that it reads its two operands in, and the one it writes.
struct TypedKernel {
  MapKernel kernel;
  DTypePair operands;
  DType result;
};
// For operands of dtypes `a` and `b`, and a result that will be stored as `out`.
TypedKernel ChooseKernel(Binary op, DType a, DType b, DType out);

// The same as Combine, for a caller that already has the BroadcastWalk.
void MapBinary(Binary op, const Walk& walk, const Tensor& a, const Tensor& b, const Tensor& out);

// These write `op` of their operands into `out`. The operands are broadcast to its shape, and
// converted as its dtype requires. `out` may be one of them.
void Combine(Binary op, const Tensor& a, const Tensor& b, const Tensor& out);
void Transform(Unary op, const Tensor& x, const Tensor& out);

// Combine into a new tensor with the shape of `a`. Its dtype is bool for a comparison, and
// otherwise that of `a`.
Tensor Combined(Binary op, const Tensor& a, const Tensor& b);

// A new tensor that has `a` where `condition` is true and `b` elsewhere. `a` and `b` have one
// dtype, and are broadcast to the shape of `condition`.
Tensor Selected(const Tensor& condition, const Tensor& a, const Tensor& b);

// Fails if an element of the integer tensor is 0.
void RequireNonZeroDivisors(const Tensor& divisors);
// The message for that failure. WebGPU makes its own check, and calls this for the same message.
String DescribeZeroDivisor(size_t at);

}  // namespace strew
