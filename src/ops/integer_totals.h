// The rules for the ops that add or multiply many terms: sum, mean, cumsum, matmul, segmentReduce,
// gatherReduce, embeddingBag, gatherDot and histogram. Their integer results are exact or an error,
// unless the caller names a `dtype`; then they wrap in it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/overflow.h"
#include "ops/op.h"

namespace strew {

// Whether `op` is one of the ops listed above.
bool IsTotal(const OpDef& op);

// The dtype that `terms` are reduced to. The attribute `dtype` overrides the default. It is an
// error to name bool for numbers, or an integer dtype for floats.
DType TotalType(const Call& call, DType terms, Reduce reduce);
// The same, with the attribute `reduce`, which defaults to a sum.
DType TotalType(const Call& call, DType terms);
// For the ops that count bools even where `dtype` is given, and so refuse a `dtype` of bool.
DType CountingSumType(const Call& call, DType terms);

// Whether this call is an integer sum or product that must not wrap.
bool MustBeExact(const Call& call, const Plan& plan);
// Whether the call needs a check, since a sum of `count` of its `values` could overflow.
bool MayOverflow(const Call& call, const Plan& plan, DType values, size_t count);

// The dtype that `terms` are added up in. That is the result's dtype, but float64 for a mean of
// integers, whose terms float32 would round.
DType AccumulatorType(const Call& call, const Plan& plan, DType terms);

// Which inputs of a call make the terms of its totals.
struct TotalTerms {
  DType dtype;   // The dtype of a term, which is a value, or a value times a factor.
  size_t count;  // The most terms that any one total can have.
  size_t values_slot = 0;
  size_t factors_slot = SIZE_MAX;  // The weights or second operand, if the call has any.
};

// The part of an op that computes its totals, with integers wrapping. If `watch` is not null, the
// function must set its flag unless it is sure that no total overflowed. RunTotals then computes
// the totals again, so an op that has no `fill` may stop without writing its output.
using WrappingRun = void (*)(const Call& call, const Plan& plan, Tensor& output,
                             OverflowWatch* watch);

// Calls `run`, and makes its integer results exact or an error. Where a total may have overflowed,
// it calls `run` again on wider or split operands, to find the true value.
void RunTotals(WrappingRun run, const TotalTerms& terms, const Call& call, const Plan& plan,
               Tensor& output);

}  // namespace strew
