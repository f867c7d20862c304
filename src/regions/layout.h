#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "regions/region.h"

namespace strew {

// Chooses the size of a block, and a home for each term that is needed. Neither depends on the
// number of threads, so no result does.
Region LayOut(std::span<const Term> terms, size_t rows, std::span<const uint8_t> is_spare);

}  // namespace strew
