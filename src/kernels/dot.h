#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

// out[e] = the dot product of rows a[a_rows[e]] and b[b_rows[e]]. Both lists go on, with any valid
// rows, to a multiple of 4. A row is not empty.
struct RowDots {
  uint8_t* out;
  const uint8_t* a;
  const uint32_t* a_rows;
  const uint8_t* b;
  const uint32_t* b_rows;
  size_t count;
  size_t width;
};

using DotKernel = void (*)(const RowDots& dots);

// For a dtype at least 32 bits wide.
DotKernel DotKernelFor(DType dtype);

}  // namespace strew
