// Translates a run of a region's body into one loop, in which results stay in registers.
#pragma once

#include <span>

#include "regions/generator/loop.h"
#include "regions/region.h"

namespace strew::generator {

// The elements that an instruction has for each row of the region.
inline size_t WidthOf(const Region& region, InstructionId id) {
  return region[id].size / region.rows;
}

// Whether the instruction's rows are narrow, and it is simple enough to be printed in line.
bool CanTranslate(const Region& region, InstructionId id);

// The row numbers of a kPickInRows, after the region's prologue. They are the only values that are
// built into the code, since choosing among columns then costs nothing.
std::span<const uint32_t> PickedColumns(const Region& region, const Instruction& pick,
                                        uint8_t* const* addresses);

// Prints the instructions of `run`, which are neighbours in the region's body, into `loop`. It
// reads and writes the same addresses as the interpreter, but does not write results that only the
// run itself reads. The results of `early` are read from memory, where an earlier loop has put
// them.
void Translate(const Region& region, std::span<const InstructionId> run,
               const Array<InstructionId>& early, uint8_t* const* addresses, Loop& loop);

// Prints that earlier loop, which only computes and writes the results of `early`, and checks those
// that can fail. None of them may depend on another kResolve of the run.
void TranslateEarly(const Region& region, std::span<const InstructionId> run,
                    const Array<InstructionId>& early, uint8_t* const* addresses, Loop& loop);

}  // namespace strew::generator
