// Exact integer sums of one block of elements, for regions, which cannot go back to a block once it
// has passed. The dtypes have 32 or 64 bits. Nothing here allocates, so any thread may call it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/walk.h"
#include "dense/exact_totals.h"

namespace strew {

// Sums along the middle axis of `split`, into `dtype`. Returns false if a sum does not fit.
bool SumBlockExactly(uint8_t* out, const uint8_t* source, const AxisSplit& split, DType dtype);

// Wide totals are added one at a time, so it pays to keep only a few.
inline constexpr size_t kMostWideTotals = 64;

// Sets each of `width` totals, kMostWideTotals at most, to the sum of its column.
void SumColumnsWide(Int128* totals, const uint8_t* source, size_t rows, size_t width, DType dtype);

}  // namespace strew
