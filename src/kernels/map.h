// Element-wise kernels.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

inline constexpr size_t kRepeatBytes = 64;

// With a `step` of 1, `data` is dense. With 0 it holds kRepeatBytes of one value, so that the same
// loop serves arrays and scalars on either side.
struct MapSource {
  const uint8_t* data;
  size_t step;
};

// `out` may be one of the sources.
using MapKernel = void (*)(void* out, const MapSource* sources, size_t count);

// From kLess on they compare, and give bool. kSame is kEqual, but true for two NaNs as well.
// kLeakyRelu takes floats, of which the second is the slope. kTruncDiv rounds the quotient
// towards zero, as kDiv does in an integer dtype, and kFloorDiv rounds it down. kGradMul and
// kGradDiv take floats; see kernels/cotangent.h.
enum class Binary : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kTruncDiv,
  kFloorDiv,
  kPow,
  kMin,
  kMax,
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
  kTanh
};

// `dtype` is not float16. For kPow it is 64 bits wide, and no integer exponent is negative.
MapKernel BinaryKernel(Binary op, DType dtype);
// `a` and `b` are what ComparedTypes gives.
MapKernel ComparisonKernel(Binary op, DType a, DType b);
// `dtype` is at least 32 bits wide, and for kFloorDiv it is not float32. No integer divisor is 0.
MapKernel DivisionKernel(Binary op, DType dtype);
// The quotient of two integers, rounded once. From int64 or uint64 it gives float64. Narrower
// integers must come as float64, and give float32.
MapKernel TrueQuotientKernel(DType a, DType b);
MapKernel PowerKernel(DType dtype);
// Takes a value, its least and its most, in a dtype at least 32 bits wide.
MapKernel ClipKernel(DType dtype);
// For float32 and float64.
MapKernel UnaryKernel(Unary op, DType dtype);
// Takes a bool and two values of `size` bytes.
MapKernel SelectKernel(size_t size);

void CopySource(void* out, MapSource source, size_t size, size_t count);

}  // namespace strew
