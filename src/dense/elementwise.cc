#include "dense/elementwise.h"

#include <algorithm>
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

TypedKernel ChooseKernel(Binary op, DType a, DType b, DType out) {
  using enum DType;
  if (Compares(op)) {
    const DTypePair types = ComparedTypes(a, b);
    return {ComparisonKernel(op, types.a, types.b), types, kBool};
  }
  if (op == Binary::kDiv && IsFloat(out) && !IsFloat(a) && !IsFloat(b)) {
    // The operands are not converted to `out` first if that could round them.
    const size_t size = std::max(SizeOf(a), SizeOf(b));
    if (size >= SizeOf(ComputeType(out))) {
      const DTypePair types =
          size == 8 ? DTypePair{WidestInteger(a), WidestInteger(b)} : DTypePair{kFloat64, kFloat64};
      return {TrueQuotientKernel(types.a, types.b), types, QuotientType(a, b)};
    }
  }
  DType dtype = ComputeType(out);
  const bool floors = op == Binary::kFloorDiv || op == Binary::kMod;
  if (op == Binary::kPow) {
    dtype = IsFloat(out) ? kFloat64 : kInt64;
  } else if (floors && IsFloat(out)) {
    dtype = kFloat64;
  } else if (op == Binary::kDiv || op == Binary::kTruncDiv || floors) {
    dtype = WideComputeType(out);
  }
  return {BinaryKernel(op, dtype), {dtype, dtype}, dtype};
}

void MapBinary(Binary op, const Walk& walk, const Tensor& a, const Tensor& b, const Tensor& out) {
  const TypedKernel chosen = ChooseKernel(op, a.dtype, b.dtype, out.dtype);
  const MapInput inputs[] = {{&a, chosen.operands.a}, {&b, chosen.operands.b}};
  Map(walk, inputs, chosen.kernel, chosen.result, out);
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
