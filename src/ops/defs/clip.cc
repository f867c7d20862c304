// clip. Its plan fills `walks[0]`.
#include "dense/map.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Trait;

DType ClippedType(const Call& call) { return Promote(PromotedType(call), call[2].dtype); }

void RunClip(const Call& call, const Plan& plan, Tensor* outputs) {
  const DType dtype = WideComputeType(plan.dtype());
  const MapInput inputs[] = {{&call[0], dtype}, {&call[1], dtype}, {&call[2], dtype}};
  Map(plan.walks[0], inputs, ClipKernel(dtype), dtype, outputs[0].Writable());
}

InstructionId ClipFormula(const Call& /*call*/, const Plan& plan, Formula& formula) {
  const DType dtype = WideComputeType(plan.dtype());
  const auto operand = [&](size_t slot) { return formula.Broadcast(slot, plan.shape(), dtype); };
  return formula.Cast(formula.Clip(operand(0), operand(1), operand(2)), plan.dtype());
}

constexpr OpDef kOps[] = {
    {.name = "clip",
     .inputs = {{"x", Role::kOperand}, {"low", Role::kLowerBound}, {"high", Role::kUpperBound}},
     .outputs = kResult<ClippedType>,
     .traits = Traits(kElementwise, kInPlace),
     .plan = PlanBroadcast,
     .run = RunClip,
     .formula = ClipFormula},
};

}  // namespace

OpTable ClipOps() { return kOps; }

}  // namespace strew
