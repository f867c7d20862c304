// Running totals.
#pragma once

#include <cstddef>

#include "core/dtype.h"

namespace strew {

// Totals down the rows of [planes, rows, width]. The first plane goes on from `totals`, which has
// whole vectors, and the last leaves its own there. `out` has room for a vector more.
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
