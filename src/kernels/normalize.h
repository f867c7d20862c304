#pragma once

#include <cstddef>

namespace strew {

// The Euclidean length of each row.
void RowLengths(float* out, const float* rows, size_t count, size_t width);

// Divides each row by its Euclidean length, or by `least` if that is greater. `out` must not
// overlap the rows.
void NormalizeRows(float* out, const float* rows, size_t count, size_t width, double least);

}  // namespace strew
