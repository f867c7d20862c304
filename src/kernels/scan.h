// Running totals, for `cumsum`.
#pragma once

#include <cstddef>

#include "core/dtype.h"

namespace strew {

// Running totals along the middle axis of [planes, rows, width]. So that a long plane can be done
// in parts, the first plane starts from `totals`, and the last plane leaves its final totals there.
// `totals` is aligned and padded to whole vectors, and `out` has room for one extra vector.
struct Scan {
  const void* source;
  void* out;
  void* totals;
  size_t planes;
  size_t rows;
  size_t width;
  bool is_exclusive;
};

// For float64, and integers of 32 and 64 bits.
void ScanRows(const Scan& scan, DType dtype);

}  // namespace strew
