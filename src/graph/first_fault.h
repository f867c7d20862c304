#pragma once

#include <cstdint>
#include <span>

#include "graph/program.h"

namespace strew {

// Fusion changes the order of work, and the words of an error. After the first of the `unfinished`
// steps has failed, this throws what the operations would have, had each run alone and in turn. It
// returns if that is the step's own error, or if there is no room to find out.
void FailAtFirstFault(const Program& program, std::span<const Value> feeds,
                      std::span<const StepNote> unfinished, std::span<const int32_t> deferred);

}  // namespace strew
