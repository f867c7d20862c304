#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

// out[e] = the dot product of rows a[a_rows[e]] and b[b_rows[e]]. Both lists go on, with any valid
// rows, to a multiple of 4. A row is not empty.
// With `heads`, a multiple of 4, entry r of a list stands for the rows from r * heads on.
struct RowDots {
  uint8_t* out;
  const uint8_t* a;
  const uint32_t* a_rows;
  const uint8_t* b;
  const uint32_t* b_rows;
  size_t count;
  size_t width;
  size_t heads = 1;
  // Whether each lane takes its own share of the list. Rows that lie in order then make several
  // long streams, which the processor's prefetcher can follow.
  bool keeps_apart = false;
};

using DotKernel = void (*)(const RowDots& dots);

// Whether the kernel for `dtype` takes so many heads of this width at once.
bool TakesHeads(DType dtype, size_t heads, size_t width);

// For a dtype at least 32 bits wide.
DotKernel DotKernelFor(DType dtype);

}  // namespace strew
