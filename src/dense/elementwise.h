// Element-wise steps for other ops to build on.
#pragma once

#include <span>

#include "core/string.h"
#include "core/tensor.h"
#include "core/walk.h"
#include "kernels/map.h"

namespace strew {

// A walk over `shape`, through which each of `operands` broadcasts.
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

// Combine, along a BroadcastWalk that the caller has.
void MapBinary(Binary op, const Walk& walk, const Tensor& a, const Tensor& b, const Tensor& out);

// Operands broadcast to `out`, which may be one of them, and are read in its compute type.
void Combine(Binary op, const Tensor& a, const Tensor& b, const Tensor& out);
void Transform(Unary op, const Tensor& x, const Tensor& out);

// A new tensor with the shape of `a`, to which `b` broadcasts: bool for a comparison, else of the
// dtype of `a`.
Tensor Combined(Binary op, const Tensor& a, const Tensor& b);

// A new tensor with the shape of `condition`, to which `a` and `b`, of one dtype, broadcast.
Tensor Selected(const Tensor& condition, const Tensor& a, const Tensor& b);

// Fails if an element of the integer tensor is 0. WebGPU borrows the words.
void RequireNonZeroDivisors(const Tensor& divisors);
String DescribeZeroDivisor(size_t at);

}  // namespace strew
