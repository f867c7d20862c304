// Constant folding: operations that depend on no feed run once, when the graph is compiled.
#pragma once

#include "graph/program.h"

namespace strew {

// Runs the operations that depend on no feed, and replaces them with their results. An operation
// that expands small constants into a large result, such as a fill, is left for each run to do, so
// that the program does not hold that result between runs.
void FoldConstants(Program& program);

}  // namespace strew
