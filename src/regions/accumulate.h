// Rewrites a region's narrow scatters as kAccumulate and kFinish, so that they run in the body with
// everything else. Scatters with the same row numbers then share one pass and one table.
#pragma once

#include <span>

#include "core/array.h"
#include "regions/instruction.h"

namespace strew {

// Whether a kScatter of this kind is rewritten. An integer scatter then always is, but a float
// scatter stays as it is in a region that NeedsWaves.
bool PrefersAccumulating(const Addressing& addressing, Reduce reduce, DType dtype);

// Whether some sink has to consume the blocks a wave at a time and in order; see region.cc.
bool NeedsWaves(const Instruction& instruction);

// In each kAccumulate that it makes, `columns.count` leaves out the column of ones. If there is
// such a column, the instruction just before is the kJoin that appends it, and has no other reader.
Array<Instruction> AccumulateScatters(std::span<const Instruction> instructions);

}  // namespace strew
