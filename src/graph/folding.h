// Constant folding: what depends on no feed is computed once, unless it is better not kept.
#pragma once

#include "graph/program.h"

namespace strew {

// Runs the steps that depend on no feed, and keeps what the others read of their results. A step
// that expands small constants into a large result stays, so that only a run holds that result.
void FoldConstants(Program& program);

// Lets `program` share each constant that `other` has in the same slot, with the same bytes.
void ShareConstants(Program& program, const Program& other);

}  // namespace strew
