// Kernels that reduce along an axis.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/indexing.h"

namespace strew {

struct ReduceKernels {
  // out[r] = the reduction of the r-th of `runs` runs of `length` elements.
  void (*across)(void* out, const void* source, size_t runs, size_t length, uint64_t identity);
  // Reduces `rows` rows, `stride` elements apart, into `totals`, which has whole vectors.
  void (*down)(void* totals, const void* source, size_t stride, size_t rows, size_t width);
};

// For sum, min and max, of a dtype at least 32 bits wide.
ReduceKernels ReduceKernelsFor(Reduce reduce, DType dtype);

// The position of the first true along the middle axis of [outer, length, inner]. There is one.
void FindFirstSet(int32_t* out, const uint8_t* flags, size_t outer, size_t length, size_t inner);

}  // namespace strew
