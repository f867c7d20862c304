// softmax and logSoftmax. Plans fill `split`.
#include "dense/elementwise.h"
#include "dense/map.h"
#include "dense/reduce.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

Tensor Softmax(const Call& call, const Plan& plan, bool take_log) {
  const Tensor& x = call[0];
  // An empty input may have huge other axes, and the maxima along them would not be empty.
  if (x.size() == 0) return Tensor::Allocate(plan.dtype(), x.shape);
  const Tensor result = Tensor::Allocate(ComputeType(plan.dtype()), x.shape);
  const Tensor maxima = ReduceKeepingAxis(x, AxisOrLast(call), Reduce::kMax);
  Combine(Binary::kSub, x, maxima, result);
  Transform(Unary::kExp, result, result);
  const Tensor totals = ReduceKeepingAxis(result, AxisOrLast(call), Reduce::kSum);
  if (take_log) {
    Transform(Unary::kLog, totals, totals);
    Combine(Binary::kSub, x, maxima, result);
  }
  Combine(take_log ? Binary::kSub : Binary::kDiv, result, totals, result);
  return Cast(result, plan.dtype());
}

template <bool kTakesLog>
void RunSoftmax(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = Softmax(call, plan, kTakesLog);
}

template <bool kTakesLog>
InstructionId SoftmaxFormula(const Call& /*call*/, const Plan& plan, Formula& formula) {
  const DType dtype = ComputeType(plan.dtype());
  const auto spread = [&](InstructionId each) { return formula.Repeat(each, plan.split); };
  const InstructionId x = formula.Cast(formula.ByRows(0), dtype);
  const InstructionId maxima = spread(formula.ReduceRows(x, plan.split, Reduce::kMax));
  const InstructionId shifted = formula.Combine(Binary::kSub, x, maxima, dtype);
  const InstructionId exponentials = formula.Transform(Unary::kExp, shifted, dtype);
  const InstructionId totals = formula.ReduceRows(exponentials, plan.split, Reduce::kSum);
  const InstructionId divisors =
      spread(kTakesLog ? formula.Transform(Unary::kLog, totals, dtype) : totals);
  return formula.Combine(kTakesLog ? Binary::kSub : Binary::kDiv,
                         kTakesLog ? shifted : exponentials, divisors, plan.dtype());
}

template <bool kTakesLog>
constexpr OpDef SoftmaxOp(const char* name) {
  return {.name = name,
          .inputs = kOnlyX,
          .outputs = kResult<FractionalType>,
          .optional = SetOf(kAxis),
          .traits = Traits(kRowWise),
          .plan = PlanAlongAxis,
          .run = RunSoftmax<kTakesLog>,
          .formula = SoftmaxFormula<kTakesLog>};
}

constexpr OpDef kOps[] = {SoftmaxOp<false>("softmax"), SoftmaxOp<true>("logSoftmax")};

}  // namespace

OpTable SoftmaxOps() { return kOps; }

}  // namespace strew
