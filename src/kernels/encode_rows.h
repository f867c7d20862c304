// Quantising a row of floats: the inverse of kernels/coded_rows.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/coded_rows.h"

namespace strew {

struct Extent {
  float least;
  float greatest;

  float peak() const { return -least > greatest ? -least : greatest; }
};

// The ends of a row that is not empty. Both are NaN if any value is NaN or infinite.
Extent ExtentOf(const float* row, size_t width);

struct EncodedRow {
  float scale;
  float bias;
  double length;  // The Euclidean length of the row that the codes stand for.
};

// Writes the codes of a finite row, by the rules of `quantize`. kInt8 is symmetric about 0, and
// kNibbles spans the row from its least value to its greatest.
EncodedRow EncodeRow(const float* row, size_t width, Coding coding, uint8_t* codes);

}  // namespace strew
