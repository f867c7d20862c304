// add, sub, mul, div, minimum and maximum. Plans fill `walks[0]`.
#include "dense/elementwise.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Trait;

DType NumericType(const Call& call) { return RefuseBool(PromotedType(call)); }

template <Binary kOp>
void RunBinary(const Call& call, const Plan& plan, Tensor* outputs) {
  MapBinary(kOp, plan.walks[0], call[0], call[1], outputs[0].Writable());
}

void RunDiv(const Call& call, const Plan& plan, Tensor* outputs) {
  if (!IsFloat(plan.dtype()) && plan.shape().Count() > 0) RequireNonZeroDivisors(call[1]);
  RunBinary<Binary::kDiv>(call, plan, outputs);
}

template <DTypeRule kRule>
constexpr OpDef Arithmetic(const char* name, decltype(OpDef::run) run, TraitSet traits = 0) {
  return {.name = name,
          .inputs = kTwoOperands,
          .outputs = kResult<kRule>,
          .traits = Traits(kElementwise, kInPlace) | traits,
          .plan = PlanBroadcast,
          .run = run};
}

constexpr OpDef kOps[] = {
    Arithmetic<PromotedType>("add", RunBinary<Binary::kAdd>),
    Arithmetic<NumericType>("sub", RunBinary<Binary::kSub>),
    Arithmetic<PromotedType>("mul", RunBinary<Binary::kMul>, Traits(kProduct)),
    Arithmetic<NumericType>("div", RunDiv),
    Arithmetic<PromotedType>("minimum", RunBinary<Binary::kMin>),
    Arithmetic<PromotedType>("maximum", RunBinary<Binary::kMax>),
};

}  // namespace

OpTable ArithmeticOps() { return kOps; }

}  // namespace strew
