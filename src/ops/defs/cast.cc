// cast. Its plan fills `walks[0]`.
#include "dense/map.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

DType CastType(const Call& call) { return call.attrs.Choice(kDType, call[0].dtype); }

void RunCast(const Call& call, const Plan& plan, Tensor* outputs) {
  if (plan.dtype() == call[0].dtype) return RunView(call, plan, outputs);
  CastInto(call[0], outputs[0].Writable());
}

constexpr OpDef kOps[] = {
    {.name = "cast",
     .inputs = {{"x", Role::kExact}},
     .outputs = kResult<CastType>,
     .required = SetOf(kDType),
     .traits = Traits(kElementwise, kConverts, kMayPassThrough),
     .plan = PlanBroadcast,
     .run = RunCast,
     .formula = ConversionFormula},
};

}  // namespace

OpTable CastOps() { return kOps; }

}  // namespace strew
