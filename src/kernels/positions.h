// The kernels of `nonzero` and `repeat`, which turn flags and counts into lists of positions.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/shape.h"

namespace strew {

size_t CountFlags(const uint8_t* flags, size_t count);

// Writes the coordinates of each flag that is set, in row-major order. `shape` has at least one
// axis.
void ListFlags(const uint8_t* flags, const Shape& shape, uint32_t* out);

// Writes each position i, counts[i] times. `out` must have room for four extra values.
void RepeatPositions(const uint32_t* counts, size_t count, uint32_t* out);

}  // namespace strew
