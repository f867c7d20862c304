#include "dense/elementwise.h"

#include <cstring>

#include "core/error.h"
#include "dense/map.h"

namespace strew {

Walk BroadcastWalk(const Shape& shape, std::span<const Tensor* const> operands) {
  Walk walk = Walk::Over(shape);
  int slot = 0;
  for (const Tensor* operand : operands) walk.Follow(slot++, operand->shape);
  walk.Merge();
  return walk;
}

DType OperandType(Binary op, DType a, DType b, DType out) {
  const DType promoted = Compares(op) ? Promote(a, b) : out;
  if (op == Binary::kPow) return IsFloat(promoted) ? DType::kFloat64 : DType::kInt64;
  return op == Binary::kDiv ? WideComputeType(promoted) : ComputeType(promoted);
}

void MapBinary(Binary op, const Walk& walk, const Tensor& a, const Tensor& b, const Tensor& out) {
  const DType dtype = OperandType(op, a.dtype, b.dtype, out.dtype);
  const MapInput inputs[] = {{&a, dtype}, {&b, dtype}};
  Map(walk, inputs, BinaryKernel(op, dtype), Compares(op) ? DType::kBool : dtype, out);
}

void Combine(Binary op, const Tensor& a, const Tensor& b, const Tensor& out) {
  const Tensor* const operands[] = {&a, &b};
  MapBinary(op, BroadcastWalk(out.shape, operands), a, b, out);
}

Tensor Combined(Binary op, const Tensor& a, const Tensor& b) {
  Tensor out = Tensor::Allocate(Compares(op) ? DType::kBool : a.dtype, a.shape);
  Combine(op, a, b, out);
  return out;
}

void Transform(Unary op, const Tensor& x, const Tensor& out) {
  const DType dtype = ComputeType(out.dtype);
  const Tensor* const operands[] = {&x};
  const MapInput inputs[] = {{&x, dtype}};
  Map(BroadcastWalk(out.shape, operands), inputs, UnaryKernel(op, dtype), dtype, out);
}

Tensor Selected(const Tensor& condition, const Tensor& a, const Tensor& b) {
  Tensor out = Tensor::Allocate(a.dtype, condition.shape);
  const Tensor* const operands[] = {&condition, &a, &b};
  const MapInput inputs[] = {{&condition, DType::kBool}, {&a, a.dtype}, {&b, a.dtype}};
  Map(BroadcastWalk(out.shape, operands), inputs, SelectKernel(SizeOf(a.dtype)), a.dtype, out);
  return out;
}

void RequireNonZeroDivisors(const Tensor& divisors) {
  const Tensor flags = Cast(divisors, DType::kBool);
  if (const void* zero = std::memchr(flags.data(), 0, flags.size())) {
    Fail(Code::kArgument, "{}",
         DescribeZeroDivisor(static_cast<const uint8_t*>(zero) - flags.data()));
  }
}

String DescribeZeroDivisor(size_t at) {
  return Format("integer division by zero: element {} of y is 0", at);
}

}  // namespace strew
