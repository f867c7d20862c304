// Element-wise kernels. Each takes dense arrays, or single repeated values, of one dtype.
// Broadcasting and conversion are left to dense/map.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

inline constexpr size_t kRepeatBytes = 64;

// One operand of a kernel. If `step` is 1, `data` is a dense array. If it is 0, `data` holds one
// value repeated over kRepeatBytes, so that the same loop can take an array or a scalar for any
// operand.
struct MapSource {
  const uint8_t* data;
  size_t step;
};

// `out` may be one of the sources.
using MapKernel = void (*)(void* out, const MapSource* sources, size_t count);

// The ops from kLess on are comparisons, which give bool. kSame is kEqual, except that it is also
// true for two NaNs. kTruncDiv rounds the quotient towards zero, as kDiv does for integers, and
// kFloorDiv rounds it down; kMod is what kFloorDiv leaves. Four take only floats: kAtan2;
// kLeakyRelu, whose second operand is the slope; and kGradMul and kGradDiv, which
// kernels/cotangent.h describes.
enum class Binary : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kTruncDiv,
  kFloorDiv,
  kMod,
  kPow,
  kMin,
  kMax,
  kAtan2,
  kLeakyRelu,
  kGradMul,
  kGradDiv,
  kLess,
  kLessEqual,
  kEqual,
  kNotEqual,
  kSame
};
enum class Unary : uint8_t {
  kNeg,
  kExp,
  kLog,
  kSqrt,
  kAbs,
  kFloor,
  kRound,
  kRelu,
  kSigmoid,
  kLogSigmoid,
  kTanh,
  kSin,
  kCos
};

// `dtype` is not float16. For kPow it is 64 bits wide, and no integer exponent is negative.
MapKernel BinaryKernel(Binary op, DType dtype);
// `a` and `b` are what ComparedTypes gives.
MapKernel ComparisonKernel(Binary op, DType a, DType b);
// `dtype` is at least 32 bits wide, and for kFloorDiv and kMod it is not float32. No integer
// divisor is 0.
MapKernel DivisionKernel(Binary op, DType dtype);
// The quotient of two integers, rounded once. From int64 or uint64 it gives float64. Narrower
// integers must come as float64, and give float32.
MapKernel TrueQuotientKernel(DType a, DType b);
MapKernel PowerKernel(DType dtype);
// The operands are a value, its lower bound and its upper bound. The dtype is at least 32 bits
// wide.
MapKernel ClipKernel(DType dtype);
// For float32 and float64.
MapKernel UnaryKernel(Unary op, DType dtype);
// The parts of UnaryKernel and BinaryKernel for kSin and kCos, and for kAtan2.
MapKernel SineKernel(Unary op, DType dtype);
MapKernel AngleKernel(DType dtype);
// The operands are a bool, the value for true and the value for false. Values have `size` bytes.
MapKernel SelectKernel(size_t size);

void CopySource(void* out, MapSource source, size_t size, size_t count);

}  // namespace strew
