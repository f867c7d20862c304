#pragma once

#include <cstddef>

#include "core/dtype.h"

namespace strew {

// Integers wrap. Floats become integers by truncating and saturating, with 0 for NaN.
void CastElements(const void* source, DType from, void* out, DType to, size_t count);

}  // namespace strew
