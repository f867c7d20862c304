// Its plan fills `split`.
#include "core/error.h"
#include "dense/elementwise.h"
#include "dense/reduce.h"
#include "kernels/reduce.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

void PlanArgmax(const Call& call, Plan& plan) {
  const Shape& input = call[0].shape;
  const int axis = AxisOrLast(call);
  if (input[axis] == 0) {
    Fail(Code::kShape, "axis {} of shape {} is empty, so it has no largest value", axis, input);
  }
  plan.shape().Append(input, 0, axis);
  plan.shape().Append(input, axis + 1);
  plan.split = SplitAt(input, axis);
}

void RunArgmax(const Call& call, const Plan& plan, Tensor* outputs) {
  const Tensor peaks = ReduceKeepingAxis(call[0], AxisOrLast(call), Reduce::kMax);
  const Tensor hits = Combined(Binary::kSame, call[0], peaks);
  outputs[0].Writable();
  FindFirstSet(outputs[0].data<int32_t>(), hits.data(), plan.split.outer, plan.split.length,
               plan.split.inner);
}

constexpr OpDef kOps[] = {
    {.name = "argmax",
     .inputs = {{"x"}},
     .outputs = kResult<Int32Type>,
     .optional = SetOf(kAxis),
     .traits = Traits(kRowWise),
     .plan = PlanArgmax,
     .run = RunArgmax},
};

}  // namespace

OpTable ArgmaxOps() { return kOps; }

}  // namespace strew
