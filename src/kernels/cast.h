#pragma once

#include <cstddef>

#include "core/dtype.h"

namespace strew {

// Converts `count` elements. Between integer dtypes, values wrap. From a float to an integer they
// are truncated and saturate, and NaN becomes 0.
void CastElements(const void* source, DType from, void* out, DType to, size_t count);

}  // namespace strew
