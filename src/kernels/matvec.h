// Products of a matrix and a float32 vector, which read each element of the matrix once and in
// place. `depth` is at most kDeepestFloatProduct. Each result depends only on its own row or
// column, so its bits are the same however the work is split.
#pragma once

#include <cstddef>

#include "core/dtype.h"

namespace strew {

// out[r] = the sum of matrix[r * stride + k] * vector[k] over k.
void MatrixTimesVector(float* out, const float* matrix, size_t stride, const float* vector,
                       size_t rows, size_t depth);

// The same for contiguous rows of float32 or float16. With `subtracts`, it gives their squared
// distances from `vector` instead. Otherwise, if `squares` is not null, it also receives the rows'
// squared lengths. The result is false, and the outputs invalid, if a float16 row holds an infinity
// or NaN.
bool CompareRows(float* out, const void* matrix, DType dtype, const float* vector, size_t rows,
                 size_t depth, bool subtracts, float* squares = nullptr);

// out[c] = the sum of vector[k] * matrix[k * stride + c] over k. A matrix of another dtype is
// converted a few rows at a time.
void VectorTimesMatrix(float* out, const uint8_t* matrix, DType dtype, size_t stride,
                       const float* vector, size_t columns, size_t depth);

}  // namespace strew
