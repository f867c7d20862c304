// add, sub, mul, div, pow, minimum and maximum. Plans fill `walks[0]`.
#include "core/error.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "dense/reduce.h"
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

void RunPow(const Call& call, const Plan& plan, Tensor* outputs) {
  const Tensor& y = call[1];
  if (!IsFloat(plan.dtype()) && plan.shape().Count() > 0) {
    const int64_t least = ReduceSplit(y, {1, y.size(), 1}, Reduce::kMin).IntegerAt(0);
    if (least < 0)
      Fail(Code::kArgument, "y holds {}, but integers have no negative powers; cast x to a float",
           least);
  }
  // Squares are common, and so is the first power in their gradients. Products are far quicker.
  const double lone = y.size() == 1 ? *Cast(y, DType::kFloat64).data<double>() : 0;
  if (lone != 1 && lone != 2) return RunBinary<Binary::kPow>(call, plan, outputs);
  Combine(Binary::kMul, call[0], lone == 2 ? call[0] : y, outputs[0].Writable());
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
    Arithmetic<NumericType>("pow", RunPow),
    Arithmetic<PromotedType>("minimum", RunBinary<Binary::kMin>),
    Arithmetic<PromotedType>("maximum", RunBinary<Binary::kMax>),
};

}  // namespace

OpTable ArithmeticOps() { return kOps; }

}  // namespace strew
