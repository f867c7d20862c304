// Kernels that reduce along one axis: `across` for the last axis, and `down` for an earlier one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/indexing.h"

namespace strew {

struct ReduceKernels {
  // Reduces each of `runs` runs of `length` consecutive elements to one element of `out`.
  void (*across)(void* out, const void* source, size_t runs, size_t length, uint64_t identity);
  // Reduces `rows` rows, `stride` elements apart, into `totals`. That array is aligned, and padded
  // to a whole number of vectors.
  void (*down)(void* totals, const void* source, size_t stride, size_t rows, size_t width);
};

// For sum, min and max, of a dtype at least 32 bits wide.
ReduceKernels ReduceKernelsFor(Reduce reduce, DType dtype);

// Finds the position of the first true flag along the middle axis of [outer, length, inner]. Every
// line along that axis must have a true flag.
void FindFirstSet(int32_t* out, const uint8_t* flags, size_t outer, size_t length, size_t inner);

}  // namespace strew
