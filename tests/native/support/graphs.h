// Whole drawn graphs, for the seeded tests and the fuzzers.
#pragma once

#include "support/sketch.h"

namespace strew::test {

void AddAnyOps(Sketch& sketch, Choices& choose);
void AddAnyConversions(Sketch& sketch, Choices& choose);

// Lets `draw` add to a new sketch, then checks its program, and that nothing is left allocated.
// Returns whether it ran.
bool CheckDrawnGraph(Choices& choose, const std::function<void(Sketch&, Choices&)>& draw);

}  // namespace strew::test
