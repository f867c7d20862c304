// Dot products of pairs of rows, which are read in place from two tables.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

// out[e] is the dot product of the rows a[a_rows[e]] and b[b_rows[e]], which are not empty. Both
// lists of row numbers must be padded to a multiple of 4, with any valid rows.
//
// `heads` is 1 or a multiple of 4. Row number r then stands for the `heads` consecutive rows from r
// * heads on, and each pair gives that many results.
struct RowDots {
  uint8_t* out;
  const uint8_t* a;
  const uint32_t* a_rows;
  const uint8_t* b;
  const uint32_t* b_rows;
  size_t count;
  size_t width;
  size_t heads = 1;
  // Whether the list is split into four quarters, one for each vector lane. Consecutive rows then
  // form four long streams, which the processor's prefetcher can follow.
  bool keeps_apart = false;
};

using DotKernel = void (*)(const RowDots& dots);

// Whether the kernel for `dtype` accepts this value of `heads`, for rows of this width.
bool TakesHeads(DType dtype, size_t heads, size_t width);

// The dtype must be at least 32 bits wide.
DotKernel DotKernelFor(DType dtype);

}  // namespace strew
