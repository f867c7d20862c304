// Element-wise functions of one operand. Plans fill `walks[0]`.
#include "dense/elementwise.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Trait;

DType NegatedType(const Call& call) { return RefuseBool(call[0].dtype); }

void RunUnary(Unary op, const Tensor& x, Tensor& out) {
  if (IsFloat(out.dtype)) {
    Transform(op, x, out.Writable());
  } else if (op == Unary::kFloor) {
    out = x;
  } else {
    const Tensor zero = Filled(out.dtype, {}, 0);
    Combine(op == Unary::kNeg ? Binary::kSub : Binary::kMax, zero, x, out.Writable());
  }
}

template <Unary kOp, DTypeRule kRule>
constexpr OpDef Function(const char* name) {
  return {.name = name,
          .inputs = kOnlyX,
          .outputs = kResult<kRule>,
          .traits = Traits(kElementwise, kInPlace),
          .plan = PlanBroadcast,
          .run = [](const Call& call, const Plan& /*plan*/, Tensor* outputs) {
            RunUnary(kOp, call[0], outputs[0]);
          }};
}

constexpr OpDef kOps[] = {
    Function<Unary::kNeg, NegatedType>("neg"),
    Function<Unary::kExp, FractionalType>("exp"),
    Function<Unary::kLog, FractionalType>("log"),
    Function<Unary::kSqrt, FractionalType>("sqrt"),
    Function<Unary::kFloor, FirstInputType>("floor"),
    Function<Unary::kRelu, FirstInputType>("relu"),
    Function<Unary::kSigmoid, FractionalType>("sigmoid"),
    Function<Unary::kTanh, FractionalType>("tanh"),
};

}  // namespace

OpTable FunctionsOps() { return kOps; }

}  // namespace strew
