// sum, mean, max and min. Plans fill `reduce`, and `walks[0]` with a ReductionWalk.
#include <algorithm>

#include "core/error.h"
#include "dense/exact_blocks.h"
#include "dense/reduce.h"
#include "kernels/short_axis.h"
#include "ops/integer_totals.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

void PlanReduction(Reduce reduce, const Call& call, Plan& plan) {
  const Shape& input = call[0].shape;
  uint32_t reduced = ~0U;  // A bit for each axis that is reduced.
  if (call.attrs.Has(kAxes)) {
    const Dims& axes = call.attrs.List(kAxes);
    // This check comes first because its message can show the input's shape.
    for (const int64_t axis : axes) NormalizeAxis(axis, input);
    reduced = AxisMask(axes, input.rank());
  }
  Shape kept = input;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const bool is_reduced = (reduced >> axis & 1) != 0;
    if (is_reduced) kept[axis] = 1;
    if (is_reduced && input[axis] == 0 && (reduce == Reduce::kMin || reduce == Reduce::kMax)) {
      Fail(Code::kShape, "axis {} of shape {} is empty, so it has no extreme value", axis, input);
    }
    if (!is_reduced || call.attrs.Flag(kKeepDims)) plan.shape().Append(kept[axis]);
  }
  plan.reduce = reduce;
  plan.walks[0] = ReductionWalk(input, kept);
}

void ReduceAxes(const Call& call, const Plan& plan, Tensor& output, OverflowWatch* watch) {
  output = ReduceWalk(call[0], plan.walks[0], plan.reduce, plan.dtype(), plan.shape(), watch);
}

void RunReduction(const Call& call, const Plan& plan, Tensor* outputs) {
  const size_t count = call[0].size() / std::max<size_t>(outputs[0].size(), 1);
  RunTotals(ReduceAxes, {call[0].dtype, count}, call, plan, outputs[0]);
}

DType SumType(const Call& call) { return CountingSumType(call, call[0].dtype); }

DType MeanType(const Call& call) {
  const DType dtype = TotalType(call, call[0].dtype, Reduce::kMean);
  RequireFloat(dtype, "x");
  return dtype;
}

InstructionId ReductionFormula(const Call& call, const Plan& plan, Formula& formula) {
  const AxisSplit split = OnlyReducedAxis(plan.walks[0]);
  const bool is_exact = MayOverflow(call, plan, call[0].dtype, split.length);
  if (split.length == 0 || (is_exact && split.outer == 1 && split.inner > kMostWideTotals))
    return kNoInstruction;
  if (call[0].dtype == DType::kFloat32 && plan.dtype() == DType::kFloat32 && split.outer > 1 &&
      IsShortAxis(split))
    return formula.ReduceRows(formula.ByRows(0), split, plan.reduce);
  const DType dtype =
      FirstStepType(AccumulatorType(call, plan, call[0].dtype), plan.reduce, split.inner);
  const InstructionId x = formula.Cast(formula.ByRows(0), dtype);
  if (split.outer == 1) {
    Instruction total{Opcode::kTotal, plan.dtype(), split.inner, split.length};
    total.operands[0] = x;
    total.split = split;
    total.reduce = plan.reduce;
    total.is_exact = is_exact;
    return formula.Add(total);
  }
  if (plan.reduce != Reduce::kMean) {
    const InstructionId results = formula.ReduceRows(x, split, plan.reduce);
    formula.instructions[results].is_exact = is_exact;
    return formula.Cast(results, plan.dtype());
  }
  const InstructionId sums = formula.ReduceRows(x, split, Reduce::kSum);
  const Element count = ElementOf(static_cast<double>(split.length), dtype);
  return formula.Cast(formula.Combine(Binary::kDiv, sums,
                                      formula.Constant(count, dtype, formula[sums].size), dtype),
                      plan.dtype());
}

template <Reduce kReduction, DTypeRule kRule>
constexpr OpDef Reduction(const char* name) {
  return {.name = name,
          .inputs = kOnlyX,
          .outputs = kResult<kRule>,
          .optional = SetOf(kAxes, kKeepDims) | (IsSum(kReduction) ? SetOf(kDType) : 0),
          .traits = Traits(kReducesAxes),
          .plan = [](const Call& call, Plan& plan) { PlanReduction(kReduction, call, plan); },
          .run = RunReduction,
          .formula = ReductionFormula};
}

constexpr OpDef kOps[] = {
    Reduction<Reduce::kSum, SumType>("sum"),
    Reduction<Reduce::kMean, MeanType>("mean"),
    Reduction<Reduce::kMax, FirstInputType>("max"),
    Reduction<Reduce::kMin, FirstInputType>("min"),
};

}  // namespace

OpTable ReductionsOps() { return kOps; }

}  // namespace strew
