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
enum class Binary : uint8_t { kAdd, kSub, kMul, kDiv, kMin, kMax, kLess, kEqual, kSame };
enum class Unary : uint8_t { kNeg, kExp, kLog, kSqrt, kFloor, kRelu, kSigmoid, kTanh };

// `dtype` is not float16. For kDiv it is at least 32 bits wide, and no integer divisor is 0.
MapKernel BinaryKernel(Binary op, DType dtype);
// For float32 and float64.
MapKernel UnaryKernel(Unary op, DType dtype);
// Takes a bool and two values of `size` bytes.
MapKernel SelectKernel(size_t size);

void CopySource(void* out, MapSource source, size_t size, size_t count);

}  // namespace strew
