// Sort keys: unsigned integers that are ordered as the values they stand for. Every dtype is
// converted to them, so each sorting and searching kernel exists only once.
#pragma once

#include <cstddef>

#include "core/dtype.h"

namespace strew {

inline DType KeyType(DType dtype) { return SizeOf(dtype) == 8 ? DType::kUint64 : DType::kUint32; }

// All NaNs get the same key, which is the greatest in ascending order, and -0 gets the key of 0.
// The conversion may be done in place if the elements are as wide as the keys.
void MakeKeys(const void* source, DType dtype, size_t count, bool descending, void* keys);

}  // namespace strew
