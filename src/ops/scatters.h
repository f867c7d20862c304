// What the ops with Trait::kScatter share.
#pragma once

#include <cstddef>

#include "indexing/scatter_job.h"
#include "ops/op.h"

namespace strew {

// For a scatter into its first input.
Start StartOfUpdate(const Attrs& attrs);

// An op with three inputs updates its first. With `is_total` it has the rules of
// integer_totals.h; otherwise its integers wrap.
InstructionId AddScatter(const Call& call, const Plan& plan, Formula& formula, size_t indices,
                         size_t updates, bool is_total);

template <size_t kIndices, size_t kUpdates, bool kIsTotal = false>
InstructionId ScatterFormula(const Call& call, const Plan& plan, Formula& formula) {
  return AddScatter(call, plan, formula, kIndices, kUpdates, kIsTotal);
}

}  // namespace strew
