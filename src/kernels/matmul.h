// The matrix product of one pair of matrices, or of a range of its rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

// The kernel computes a band of this many rows at a time.
inline constexpr size_t kMatmulBand = 4;

// The greatest depth at which a float32 product meets the accuracy bound. Summed as 32 blocks of
// 128 terms, or as 128 of 32, its error is at most 9.6e-6 of the sum of the terms' magnitudes.
inline constexpr size_t kDeepestFloatProduct = 4096;

// An operand of a product. Strides are in elements and one of them is 1, so a transposed matrix
// needs no copy. If its dtype is not the product's, it is converted a block at a time.
struct MatrixView {
  const uint8_t* data;
  size_t row_stride;
  size_t column_stride;
  DType dtype;
};

// out[rows, columns] = a[rows, depth] times b[depth, columns], where no size is 0. The order of
// each element's additions does not depend on how the rows are divided among threads.
struct Product {
  uint8_t* out;
  DType dtype;
  MatrixView a;
  MatrixView b;
  size_t rows;
  size_t depth;
  size_t columns;
  size_t all_rows;  // The row count of the whole product, of which this may be a part.
};

using MatmulKernel = void (*)(const Product& product);

// The dtype must be at least 32 bits wide.
MatmulKernel MatmulKernelFor(DType dtype);

}  // namespace strew
