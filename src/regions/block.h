#pragma once

#include <cstddef>
#include <cstdint>

#include "regions/region.h"

namespace strew {

// Computes a term for `rows` rows of the region from `first`. `at` has the address of each term's
// block, and `source` that of an input which is copied out. False for a bad index.
bool ComputeTerm(const Region& region, TermId id, uint8_t* const* at, const uint8_t* source,
                 size_t first, size_t rows);

}  // namespace strew
