// Kernels that turn flags and counts into positions.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/shape.h"

namespace strew {

size_t CountFlags(const uint8_t* flags, size_t count);

// The coordinates in `shape`, of rank 1 or more, of each flag that is set.
void ListFlags(const uint8_t* flags, const Shape& shape, uint32_t* out);

// Each position, as many times as its count. `out` has room for four more.
void RepeatPositions(const uint32_t* counts, size_t count, uint32_t* out);

}  // namespace strew
