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

// The exponent, if it is one number that is known; else 0.
double LoneExponent(const Tensor& y) {
  return y.size() == 1 && y.storage ? *Cast(y, DType::kFloat64).data<double>() : 0;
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
  const double lone = LoneExponent(y);
  if (lone != 1 && lone != 2) return RunBinary<Binary::kPow>(call, plan, outputs);
  Combine(Binary::kMul, call[0], lone == 2 ? call[0] : y, outputs[0].Writable());
}

// An integer divisor or exponent has to be checked first.
InstructionId DivFormula(const Call& call, const Plan& plan, Formula& formula) {
  return IsFloat(plan.dtype()) ? BinaryFormula(Binary::kDiv, call, plan, formula) : kNoInstruction;
}

InstructionId PowFormula(const Call& call, const Plan& plan, Formula& formula) {
  if (const double lone = LoneExponent(call[1]); lone == 1 || lone == 2) {
    const InstructionId x = formula.Broadcast(0, plan.shape(), ComputeType(plan.dtype()));
    return lone == 2 ? formula.Combine(Binary::kMul, x, x, plan.dtype())
                     : formula.Cast(x, plan.dtype());
  }
  return IsFloat(plan.dtype()) ? BinaryFormula(Binary::kPow, call, plan, formula) : kNoInstruction;
}

template <DTypeRule kRule, Binary kOp>
constexpr OpDef Arithmetic(const char* name, TraitSet traits = 0,
                           decltype(OpDef::run) run = RunBinary<kOp>,
                           decltype(OpDef::formula) formula = BinaryFormulaOf<kOp>) {
  return {.name = name,
          .inputs = kTwoOperands,
          .outputs = kResult<kRule>,
          .traits = Traits(kElementwise, kInPlace) | traits,
          .plan = PlanBroadcast,
          .run = run,
          .formula = formula};
}

constexpr OpDef kOps[] = {
    Arithmetic<PromotedType, Binary::kAdd>("add", Traits(kSum)),
    Arithmetic<NumericType, Binary::kSub>("sub"),
    Arithmetic<PromotedType, Binary::kMul>("mul", Traits(kProduct)),
    Arithmetic<NumericType, Binary::kDiv>("div", 0, RunDiv, DivFormula),
    Arithmetic<NumericType, Binary::kPow>("pow", 0, RunPow, PowFormula),
    Arithmetic<PromotedType, Binary::kMin>("minimum"),
    Arithmetic<PromotedType, Binary::kMax>("maximum"),
};

}  // namespace

OpTable ArithmeticOps() { return kOps; }

}  // namespace strew
