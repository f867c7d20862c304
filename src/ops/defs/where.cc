// where. Its plan fills `walks[0]`.
#include "dense/map.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Trait;

DType SelectedType(const Call& call) { return Promote(call[1].dtype, call[2].dtype); }

void RunWhere(const Call& call, const Plan& plan, Tensor* outputs) {
  const MapInput inputs[] = {
      {&call[0], DType::kBool}, {&call[1], plan.dtype()}, {&call[2], plan.dtype()}};
  outputs[0].Writable();
  Map(plan.walks[0], inputs, SelectKernel(SizeOf(plan.dtype())), plan.dtype(), outputs[0]);
}

InstructionId WhereFormula(const Call& /*call*/, const Plan& plan, Formula& formula) {
  return formula.Select(formula.Broadcast(0, plan.shape(), DType::kBool),
                        formula.Broadcast(1, plan.shape(), plan.dtype()),
                        formula.Broadcast(2, plan.shape(), plan.dtype()));
}

constexpr OpDef kOps[] = {
    {.name = "where",
     .inputs = {{"condition", Role::kCondition}, {"x", Role::kOperand}, {"y", Role::kOperand}},
     .outputs = kResult<SelectedType>,
     .traits = Traits(kElementwise, kInPlace),
     .plan = PlanBroadcast,
     .run = RunWhere,
     .formula = WhereFormula},
};

}  // namespace

OpTable WhereOps() { return kOps; }

}  // namespace strew
