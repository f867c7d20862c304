#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "regions/region.h"

namespace strew {

// These two set the length of a block. A kTotal rounds its partial sums at the end of each block,
// so changing either changes the last bits of results. That is why they are not in tuning.h.
//
// The widest result of a block has about this many elements, so that a few fit the cache together.
inline constexpr size_t kRegionBlock = 2048;
// An input that is read only by dot products is never copied, and long streams of it are read
// faster. A block may cover this many times more of such an input.
inline constexpr size_t kDotInputBlockFactor = 32;

// Drops dead instructions, chooses the length of a block, and gives each result a location. None of
// that depends on the number of threads, so neither do the results.
//
// `rows` must divide the rows of every instruction. `is_spare` has a flag for each input that
// nothing reads after the region, so that an output may reuse its storage.
Region LayOut(std::span<const Instruction> given, size_t rows, std::span<const uint8_t> is_spare);

}  // namespace strew
