// The error messages for bad indices and offsets. WebGPU's kernels find the same faults, and get
// their messages from here, so that both devices say the same.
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

// For element `at` of an index tensor of `shape`, which is outside an axis of `size`. The caller
// puts the tensor's name in front.
String DescribeBadIndex(const Shape& shape, size_t at, IntegerBits index, int axis, int64_t size);

// For element `at` of the offsets of bags. Either it is not between the offset `before` it and
// `id_count`, or it is the closing offset of includeLastOffset and falls short of `id_count`.
String DescribeBadOffset(size_t at, IntegerBits offset, int64_t before, int64_t id_count);

}  // namespace strew
