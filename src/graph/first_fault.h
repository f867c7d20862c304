#pragma once

#include <cstdint>
#include <span>

#include "graph/program.h"

namespace strew {

// Fusion reorders work, and a fused step does not know which operation or index was at fault. So
// after the first of the `unfinished` steps has failed, this replays the operations one at a time,
// and throws the error that eager calls would have thrown first. It returns if the step's own error
// is already that one, or if there is not enough memory to find out.
void FailAtFirstFault(const Program& program, std::span<const Value> feeds,
                      std::span<const StepNote> unfinished, std::span<const int32_t> deferred);

}  // namespace strew
