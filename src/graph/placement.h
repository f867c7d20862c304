// The seam through which a host puts steps on a GPU, and what it needs to know of their cost.
#pragma once

#include "core/function_ref.h"
#include "graph/draft.h"

namespace strew {

struct Placer {
  // Says in each step's note where it runs, and why.
  FunctionRef<void(Draft& draft)> choose;
  // Whether every run of the program is placed alike, and ends before the next, so stages may be
  // kept.
  bool is_lasting = false;
};

// The memory that a step touches. Of a table, that is only the rows that are picked.
double BytesMovedBy(const Step& step);

// Its arithmetic, where that outweighs the memory.
double FlopsOf(const Step& step);

}  // namespace strew
