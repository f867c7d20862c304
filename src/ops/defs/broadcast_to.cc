// broadcastTo. Its plan fills `walks[0]`.
#include "core/error.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

void PlanBroadcastTo(const Call& call, Plan& plan) {
  const Shape& shape = TakeOutputShape(call, kShape, plan);
  if (!ShapesAgree(Broadcast(call[0].shape, shape), shape)) {
    Fail(Code::kShape, "x of shape {} does not broadcast to {}", call[0].shape, shape);
  }
  plan.walks[0] = BroadcastWalk(shape, call.inputs);
}

void RunBroadcastTo(const Call& call, const Plan& plan, Tensor* outputs) {
  if (call[0].size() == plan.shape().Count()) return RunView(call, plan, outputs);
  const MapInput inputs[] = {{&call[0], plan.dtype()}};
  Map(plan.walks[0], inputs, nullptr, plan.dtype(), outputs[0].Writable());
}

constexpr OpDef kOps[] = {
    {.name = "broadcastTo",
     .inputs = {{"x"}},
     .outputs = kResult<FirstInputType>,
     .required = SetOf(kShape),
     .traits = Traits(kBroadcast),
     .plan = PlanBroadcastTo,
     .run = RunBroadcastTo,
     .formula = ConversionFormula},
};

}  // namespace

OpTable BroadcastToOps() { return kOps; }

}  // namespace strew
