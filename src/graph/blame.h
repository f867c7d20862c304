#pragma once

#include <cstddef>

#include "graph/program.h"

namespace strew {

// Where the caller passed the indices that `step` reads as its input `at`. The step is no region.
// A GPU needs this in advance, since it reports a bad index after the run has ended.
Blame BlameForPort(const Program& program, const Step& step, const StepNote& note, size_t at);

}  // namespace strew
