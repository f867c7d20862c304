// The seam through which a host puts steps on a GPU, and what it needs to know of their cost.
#pragma once

#include "core/function_ref.h"
#include "graph/draft.h"

namespace strew {

struct Placer {
  // Says in each step's note where it runs, and why.
  FunctionRef<void(Draft& draft)> choose;
};

// The memory that a step touches. Of a table, that is only the rows that are picked.
double BytesMovedBy(const Step& step);

// Its arithmetic, where that outweighs the memory.
double FlopsOf(const Step& step);

}  // namespace strew
