// The words for faults in values. WebGPU finds the same faults in its kernels, and asks here too.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/shape.h"
#include "core/string.h"

namespace strew {

// An element of an integer tensor, widened to 64 bits.
struct IntegerBits {
  int64_t bits;
  DType dtype;
};

// What follows the tensor's name, for its element `at`, which is outside an axis of `size`.
String DescribeBadIndex(const Shape& shape, size_t at, IntegerBits index, int axis, int64_t size);

// For a bag's offset that is not between the one `before` it and the number of ids, or else is a
// last offset short of that.
String DescribeBadOffset(size_t at, IntegerBits offset, int64_t before, int64_t id_count);

}  // namespace strew
