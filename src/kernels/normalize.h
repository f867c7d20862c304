#pragma once

#include <cstddef>

namespace strew {

// Divides each row by its length, or by `least` if that is more. `out` overlaps no row.
void NormalizeRows(float* out, const float* rows, size_t count, size_t width, double least);

}  // namespace strew
