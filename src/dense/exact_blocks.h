// Exact integer sums of one block of elements. A region needs these because it cannot return to a
// block and add it again in a wider dtype. The dtypes have 32 or 64 bits. Nothing here allocates,
// so any thread may call these functions.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/walk.h"
#include "dense/exact_totals.h"

namespace strew {

// Sums along the middle axis of `split`, into `dtype`. Returns false if a sum does not fit.
bool SumBlockExactly(uint8_t* out, const uint8_t* source, const AxisSplit& split, DType dtype);

// 128-bit totals cannot be added in vectors, so they are used only for rows up to this width.
inline constexpr size_t kMostWideTotals = 64;

// Sets each of the `width` totals to the sum of its column. `width` is at most kMostWideTotals.
void SumColumnsWide(Int128* totals, const uint8_t* source, size_t rows, size_t width, DType dtype);

}  // namespace strew
