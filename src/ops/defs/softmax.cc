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
  if (x.size() == 0) return Tensor::Allocate(plan.dtype(), x.shape);  // Its other axes may be vast.
  const Tensor result = Tensor::Allocate(ComputeType(plan.dtype()), x.shape);
  const Tensor peaks = ReduceKeepingAxis(x, AxisOrLast(call), Reduce::kMax);
  Combine(Binary::kSub, x, peaks, result);
  Transform(Unary::kExp, result, result);
  const Tensor totals = ReduceKeepingAxis(result, AxisOrLast(call), Reduce::kSum);
  if (take_log) {
    Transform(Unary::kLog, totals, totals);
    Combine(Binary::kSub, x, peaks, result);
  }
  Combine(take_log ? Binary::kSub : Binary::kDiv, result, totals, result);
  return Cast(result, plan.dtype());
}

void RunSoftmax(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = Softmax(call, plan, false);
}

void RunLogSoftmax(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = Softmax(call, plan, true);
}

constexpr OpDef kOps[] = {
    {.name = "softmax",
     .inputs = {{"x"}},
     .outputs = kResult<FractionalType>,
     .optional = SetOf(kAxis),
     .traits = Traits(kRowWise),
     .plan = PlanAlongAxis,
     .run = RunSoftmax},
    {.name = "logSoftmax",
     .inputs = {{"x"}},
     .outputs = kResult<FractionalType>,
     .optional = SetOf(kAxis),
     .traits = Traits(kRowWise),
     .plan = PlanAlongAxis,
     .run = RunLogSoftmax},
};

}  // namespace

OpTable SoftmaxOps() { return kOps; }

}  // namespace strew
