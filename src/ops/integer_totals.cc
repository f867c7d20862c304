#include "ops/integer_totals.h"

#include <algorithm>

#include "core/error.h"
#include "dense/exact_totals.h"
#include "dense/map.h"

namespace strew {
namespace {

using enum Attr;
using enum DType;

bool Accumulates(Reduce reduce) { return reduce == Reduce::kSum || reduce == Reduce::kProd; }

// Repeats the call, as if the caller had passed these operands and named `dtype`.
Tensor RunAgain(WrappingRun run, const TotalTerms& terms, const Call& call, Plan plan,
                const Tensor& values, const Tensor* factors, DType dtype) {
  ShortList<const Tensor*, 8> inputs(call.inputs.size());
  std::ranges::copy(call.inputs, inputs.begin());
  inputs[terms.values_slot] = &values;
  if (factors != nullptr) inputs[terms.factors_slot] = factors;
  Attrs attrs = call.attrs;
  attrs.Set(kDType, dtype);
  // An exact sum adds up the results of several runs, which would count a fill more than once.
  if (plan.reduce == Reduce::kSum) attrs.given &= ~SetOf(kFill, kFillRemainder);
  plan.outputs[0].dtype = dtype;
  Tensor output = plan.outputs[0];
  run({{inputs.begin(), inputs.size()}, attrs}, plan, output, nullptr);
  return output;
}

}  // namespace

// The other ops that take a `dtype` make a constant, or unpack a sequence.
bool IsTotal(const OpDef& op) {
  return (op.optional & SetOf(kDType)) != 0 && !op.Is(Trait::kIgnoresValues) &&
         !op.Is(Trait::kShapeFromValues);
}

DType TotalType(const Call& call, DType terms, Reduce reduce) {
  if (call.attrs.Has(kDType)) {
    const DType dtype = call.attrs.Choice(kDType, terms);
    if (dtype != terms && (dtype == kBool || (IsFloat(terms) && !IsFloat(dtype)))) {
      Fail(Code::kDType, "{} cannot be accumulated in {}; cast it first", terms, dtype);
    }
    return dtype;
  }
  if (IsFloat(terms)) return terms;
  if (reduce == Reduce::kMean) return SizeOf(terms) == 8 ? kFloat64 : kFloat32;
  return Accumulates(reduce) ? WideComputeType(terms) : terms;
}

DType TotalType(const Call& call, DType terms) {
  return TotalType(call, terms, call.attrs.Choice(kReduce, Reduce::kSum));
}

DType CountingSumType(const Call& call, DType terms) {
  return TotalType(call, terms == kBool ? kInt32 : terms);
}

bool MustBeExact(const Call& call, const Plan& plan) {
  return IsInteger(plan.dtype()) && Accumulates(plan.reduce) && !call.attrs.Has(kDType);
}

bool MayOverflow(const Call& call, const Plan& plan, DType values, size_t count) {
  return MustBeExact(call, plan) &&
         (plan.reduce == Reduce::kProd || !HoldsSum(plan.dtype(), count, MagnitudeBits(values)));
}

DType AccumulatorType(const Call& call, const Plan& plan, DType terms) {
  const bool averages_integers =
      plan.reduce == Reduce::kMean && !IsFloat(terms) && !call.attrs.Has(kDType);
  return averages_integers ? kFloat64 : plan.dtype();
}

void RunTotals(WrappingRun run, const TotalTerms& terms, const Call& call, const Plan& plan,
               Tensor& output) {
  const DType dtype = plan.dtype();
  if (IsFloat(terms.dtype) || dtype == kBool || call.attrs.Has(kDType))
    return run(call, plan, output, nullptr);
  const Tensor& values = call[terms.values_slot];
  const Tensor* const factors = call.Optional(terms.factors_slot);
  const auto run_as = [&](const Tensor& other_values, const Tensor* other_factors, DType wide) {
    return RunAgain(run, terms, call, plan, other_values, other_factors, wide);
  };

  if (plan.reduce == Reduce::kMean) {
    output = Cast(run_as(values, factors, AccumulatorType(call, plan, terms.dtype)), dtype);
  } else if (plan.reduce == Reduce::kSum) {
    const int factor_bits = factors != nullptr ? MagnitudeBits(factors->dtype) : 0;
    const bool is_safe = HoldsSum(dtype, terms.count, MagnitudeBits(values.dtype) + factor_bits);
    OverflowWatch watch;
    run(call, plan, output, is_safe ? nullptr : &watch);
    if (!watch.may_have_overflowed) return;
    const Tensor exact = ExactSums(run_as, values, factors, terms.count, dtype);
    // ExactSums did not fail, so every total fits, and the first run's are right too. With a fill,
    // keep the first run's output, since `exact` lacks the fill.
    if (!call.attrs.Has(kFill)) output = exact;
  } else if (plan.reduce == Reduce::kProd || factors != nullptr) {
    output = ExactProducts(run_as, values, factors, dtype);
  } else {
    run(call, plan, output, nullptr);
  }
}

}  // namespace strew
