// addGrad: sums `dy` back to the shapes of the two operands of a broadcast add. Its plan fills
// `walks` with a ReductionWalk for each output.
#include "core/error.h"
#include "dense/reduce.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;

DType AddGradType(const Call& call) {
  RequireFloat(call[0].dtype, "dy");
  return call[0].dtype;
}

void PlanAddGrad(const Call& call, Plan& plan) {
  const Shape& dy = call[0].shape;
  const Shape& x = plan.shape() = call.attrs.List(kXShape);
  const Shape& y = plan.shape(1) = call.attrs.List(kYShape);
  CheckShape(x);
  CheckShape(y);
  if (const Shape sum = Broadcast(x, y); !ShapesAgree(sum, dy)) {
    Fail(Code::kShape, "dy has shape {}, but the sum of shapes {} and {} has {}", dy, x, y, sum);
  }
  plan.walks[0] = ReductionWalk(dy, x);
  plan.walks[1] = ReductionWalk(dy, y);
}

void RunAddGrad(const Call& call, const Plan& plan, Tensor* outputs) {
  for (int i = 0; i < 2; ++i) {
    outputs[i] = ReduceWalk(call[0], plan.walks[i], Reduce::kSum, plan.dtype(), plan.shape(i));
  }
}

constexpr OpDef kOps[] = {
    {.name = "addGrad",
     .inputs = {{"dy"}},
     .outputs = {{"dx", AddGradType}, {"dy", AddGradType}},
     .required = SetOf(kXShape, kYShape),
     .plan = PlanAddGrad,
     .run = RunAddGrad},
};

}  // namespace

OpTable AddGradOps() { return kOps; }

}  // namespace strew
