// fullLike: a tensor of one value, in the shape of `x` or of the attribute `shape`. Gradient rules
// use it, since it runs on the device of `x` and can be recorded by `compile`.
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

DType FullLikeType(const Call& call) { return call.attrs.Choice(kDType, call[0].dtype); }

void PlanFullLike(const Call& call, Plan& plan) {
  FillOf(call.attrs, plan.dtype());
  plan.shape() = call.attrs.Has(kShape) ? call.attrs.List(kShape) : call[0].shape;
}

void RunFullLike(const Call& call, const Plan& plan, Tensor* outputs) {
  Fill(outputs[0].Writable(), FillOf(call.attrs, plan.dtype()));
}

InstructionId FullLikeFormula(const Call& call, const Plan& plan, Formula& formula) {
  return formula.Constant(FillOf(call.attrs, plan.dtype()), plan.dtype(), plan.shape().Count());
}

constexpr OpDef kOps[] = {
    {.name = "fullLike",
     .inputs = {{"x"}},
     .outputs = kResult<FullLikeType>,
     .optional = SetOf(kFill, kFillRemainder, kShape, kDType),
     .traits = Traits(kIgnoresValues, kInternal),
     .plan = PlanFullLike,
     .run = RunFullLike,
     .formula = FullLikeFormula},
};

}  // namespace

OpTable FullLikeOps() { return kOps; }

}  // namespace strew
