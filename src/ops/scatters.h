// What the ops with Trait::kScatter share.
#pragma once

#include <cstddef>

#include "indexing/scatter_job.h"
#include "ops/op.h"

namespace strew {

// How a scatter into its first input treats the old values, by the attribute `includeSelf`.
Start StartOfUpdate(const Attrs& attrs);

// Adds a scatter to `formula`. `indices` and `updates` are the slots of those inputs. An op with
// three inputs scatters into its first input; any other starts from a filled table. With
// `is_total`, it is an op like segmentReduce: it follows the rules of integer_totals.h, and its
// third input is a mask. Otherwise its integers wrap.
InstructionId AddScatter(const Call& call, const Plan& plan, Formula& formula, size_t indices,
                         size_t updates, bool is_total);

template <size_t kIndices, size_t kUpdates, bool kIsTotal = false>
InstructionId ScatterFormula(const Call& call, const Plan& plan, Formula& formula) {
  return AddScatter(call, plan, formula, kIndices, kUpdates, kIsTotal);
}

}  // namespace strew
