// Products of a float32 matrix and a vector, which read each element once, where it lies. `depth`
// is at most kDeepestFloatProduct, and each result depends on its own row or column alone.
#pragma once

#include <cstddef>

#include "core/dtype.h"

namespace strew {

// out[r] = the sum of matrix[r * stride + k] * vector[k] over k.
void MatrixTimesVector(float* out, const float* matrix, size_t stride, const float* vector,
                       size_t rows, size_t depth);

// Likewise for rows of float32 or float16 that lie end to end; or, if it `subtracts`, their squared
// distances from `vector`. Beside dots, `squares` may ask for the rows' squared lengths. Returns
// false, leaving rubbish, if it met a value that its row format does not load exactly.
bool CompareRows(float* out, const void* matrix, DType dtype, const float* vector, size_t rows,
                 size_t depth, bool subtracts, float* squares = nullptr);

// out[c] = the sum of vector[k] * matrix[k * stride + c] over k. A matrix of another dtype is
// converted a few rows at a time.
void VectorTimesMatrix(float* out, const uint8_t* matrix, DType dtype, size_t stride,
                       const float* vector, size_t columns, size_t depth);

}  // namespace strew
