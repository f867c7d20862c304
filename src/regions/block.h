#pragma once

#include <cstddef>
#include <cstdint>

#include "regions/region.h"

namespace strew {

// Runs one instruction on a block: `rows` rows of the region, starting at row `first`. `at` has the
// address of each instruction's result for this block. For a kInput, which only runs if it must be
// copied, `input` is the block within its tensor. Returns false if an index is out of bounds, or
// an exact sum does not fit.
bool RunInstruction(const Region& region, InstructionId id, uint8_t* const* at,
                    const uint8_t* input, size_t first, size_t rows);

// If the instruction is the kJoin that gives a kAccumulate its column of ones, runs both of them
// and returns true. The kernel supplies the ones itself, so the joined rows are never written.
bool TryJoinAndAccumulate(const Region& region, InstructionId join, uint8_t* const* at,
                          size_t rows);

}  // namespace strew
