// Unsigned integers that order as the values they stand for, so that one kernel serves every dtype.
#pragma once

#include <cstddef>

#include "core/dtype.h"

namespace strew {

inline DType KeyType(DType dtype) { return SizeOf(dtype) == 8 ? DType::kUint64 : DType::kUint32; }

// Every NaN has one key, the greatest, and -0 has that of 0. `keys` may be a `source` of their
// size.
void MakeKeys(const void* source, DType dtype, size_t count, bool descending, void* keys);

}  // namespace strew
