#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

// The rows that the kernel works on at a time.
inline constexpr size_t kMatmulBand = 4;

// A float32 product up to this deep, 32 blocks of 128 terms or 128 of 32, loses at most 9.6e-6 of
// its terms' magnitudes.
inline constexpr size_t kDeepestFloatProduct = 4096;

// Strides are in elements, so a transposed matrix needs no copy. One of the two is 1. Elements
// of another dtype than the product's are converted a block at a time.
struct MatrixView {
  const uint8_t* data;
  size_t row_stride;
  size_t column_stride;
  DType dtype;
};

// out[rows, columns] = a[rows, depth] times b[depth, columns], none of them empty. Each element is
// summed in an order, and in blocks, that do not depend on how the rows are cut.
struct Product {
  uint8_t* out;
  DType dtype;
  MatrixView a;
  MatrixView b;
  size_t rows;
  size_t depth;
  size_t columns;
  size_t all_rows;  // Those of the product that this is a part of.
};

using MatmulKernel = void (*)(const Product& product);

// For a dtype at least 32 bits wide.
MatmulKernel MatmulKernelFor(DType dtype);

}  // namespace strew
