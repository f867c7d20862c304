#pragma once

#include <cstdint>

#include "core/indexing.h"
#include "core/shape.h"
#include "ops/attrs.h"

namespace strew {

// The `count` attribute; fails if it is negative.
int64_t CountOf(const Attrs& attrs);

// Addresses, by `ids`, a table of `count` rows that are shaped like `rows` from `first_row_axis`
// on. Returns the table's shape.
Shape AddressSegments(int64_t count, const Shape& rows, int first_row_axis, const Shape& ids,
                      Addressing& addressing);

}  // namespace strew
