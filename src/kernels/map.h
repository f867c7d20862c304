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
// kLeakyRelu takes floats, of which the second is the slope.
enum class Binary : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kPow,
  kMin,
  kMax,
  kLeakyRelu,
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

// `dtype` is not float16. For kDiv it is at least 32 bits wide, and no integer divisor is 0. For
// kPow it is 64 bits wide, and no integer exponent is negative.
MapKernel BinaryKernel(Binary op, DType dtype);
MapKernel PowerKernel(DType dtype);
// Takes a value, its least and its most, in a dtype at least 32 bits wide.
MapKernel ClipKernel(DType dtype);
// For float32 and float64.
MapKernel UnaryKernel(Unary op, DType dtype);
// Takes a bool and two values of `size` bytes.
MapKernel SelectKernel(size_t size);

void CopySource(void* out, MapSource source, size_t size, size_t count);

}  // namespace strew
