// nonzero: the coordinates of the elements that are not 0. Their number is known only at the run.
#include "dense/nonzero.h"

#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

void PlanNonzero(const Call& call, Plan& plan) { plan.shape() = {kUnknown, call[0].rank()}; }

void RunNonzero(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  outputs[0] = NonzeroOf(call[0]);
}

constexpr OpDef kOps[] = {
    {.name = "nonzero",
     .inputs = {{"x", Role::kCondition}},
     .outputs = kResult<Int32Type>,
     .traits = Traits(Trait::kShapeFromValues),
     .plan = PlanNonzero,
     .run = RunNonzero},
};

}  // namespace

OpTable NonzeroOps() { return kOps; }

}  // namespace strew
