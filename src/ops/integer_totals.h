// The rules for the ops that add or multiply many terms: sum, mean, cumsum, matmul, segmentReduce,
// gatherReduce, embeddingBag, gatherDot and histogram. Their integer results are exact or an error,
// unless the caller names a `dtype`; then they wrap in it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/overflow.h"
#include "ops/op.h"

namespace strew {

// Whether it is one of those ops.
bool IsTotal(const OpDef& op);

// The dtype that `terms` are reduced to. If the attribute `dtype` is given it is that, unless it is
// of a lesser kind than the terms, which is an error.
DType TotalType(const Call& call, DType terms, Reduce reduce);
// Likewise, under the attribute `reduce`, or for a sum.
DType TotalType(const Call& call, DType terms);
// For the ops that count bools even where `dtype` is given, and so refuse a `dtype` of bool.
DType CountingSumType(const Call& call, DType terms);

// Whether this call of one of them is an integer sum or product that must not wrap.
bool MustBeExact(const Call& call, const Plan& plan);
// Whether the call needs a check, since a sum of `count` of its `values` could overflow.
bool MayOverflow(const Call& call, const Plan& plan, DType values, size_t count);

// What `terms` are added up in. That is the result's dtype, but float64 for a mean of integers,
// whose terms float32 would round.
DType AccumulatorType(const Call& call, const Plan& plan, DType terms);

// Which inputs of a call make the terms of its totals.
struct TotalTerms {
  DType dtype;   // That of a term, which is a value, or a value times a factor.
  size_t count;  // No total has more terms.
  size_t values_slot = 0;
  size_t factors_slot = SIZE_MAX;  // That input may be left out.
};

// An op's run, whose integers wrap. If it is given a watch, it has to report there unless it knows
// its totals to be exact. After such a report it may leave its output unset, if it takes no `fill`.
using WrappingRun = void (*)(const Call& call, const Plan& plan, Tensor& output,
                             OverflowWatch* watch);

// Runs the op under the rules above.
void RunTotals(WrappingRun run, const TotalTerms& terms, const Call& call, const Plan& plan,
               Tensor& output);

}  // namespace strew
