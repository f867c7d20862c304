// add, sub, mul, div, floorDiv, mod, pow, minimum, maximum and atan2. Plans fill `walks[0]`.
#include <algorithm>
#include <cstring>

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

bool Truncates(const Call& call) { return call.attrs.Has(Attr::kRounding); }

DType DivType(const Call& call) {
  if (Truncates(call)) return NumericType(call);
  RefuseBool(std::max(call[0].dtype, call[1].dtype));
  return QuotientType(call[0].dtype, call[1].dtype);
}

DType AngleType(const Call& call) { return QuotientType(call[0].dtype, call[1].dtype); }

template <Binary kOp>
void RunDivision(const Call& call, const Plan& plan, Tensor* outputs) {
  if (!IsFloat(plan.dtype()) && plan.shape().Count() > 0) RequireNonZeroDivisors(call[1]);
  MapBinary(Truncates(call) ? Binary::kTruncDiv : kOp, plan.walks[0], call[0], call[1],
            outputs[0].Writable());
}

// The exponent, if it is a single number whose value is available; otherwise 0.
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
  // Squares are common, and their gradients need x^1. A multiplication gives either far more
  // quickly than the general power does.
  const double lone = LoneExponent(y);
  if (lone != 1 && lone != 2) return RunBinary<Binary::kPow>(call, plan, outputs);
  Combine(Binary::kMul, call[0], lone == 2 ? call[0] : y, outputs[0].Writable());
}

// A region cannot check integer divisors, so those must be constants, and none of them 0.
template <Binary kOp>
InstructionId DivisionFormula(const Call& call, const Plan& plan, Formula& formula) {
  if (!IsFloat(plan.dtype())) {
    if (!call[1].storage) return kNoInstruction;
    const Tensor is_nonzero = Cast(call[1], DType::kBool);
    if (std::memchr(is_nonzero.data(), 0, is_nonzero.size()) != nullptr) return kNoInstruction;
  }
  return BinaryFormula(Truncates(call) ? Binary::kTruncDiv : kOp, call, plan, formula);
}

InstructionId PowFormula(const Call& call, const Plan& plan, Formula& formula) {
  if (const double lone = LoneExponent(call[1]); lone == 1 || lone == 2) {
    const InstructionId x = formula.Broadcast(0, plan.shape(), ComputeType(plan.dtype()));
    return lone == 2 ? formula.Combine(Binary::kMul, x, x, plan.dtype())
                     : formula.Cast(x, plan.dtype());
  }
  return IsFloat(plan.dtype()) ? BinaryFormula(Binary::kPow, call, plan, formula) : kNoInstruction;
}

template <Role kRole>
constexpr std::initializer_list<Input> kBoth = {{"x", kRole}, {"y", kRole}};

template <DTypeRule kRule, Binary kOp, Role kRole = Role::kOperand>
constexpr OpDef Arithmetic(const char* name, TraitSet traits = 0,
                           decltype(OpDef::run) run = RunBinary<kOp>,
                           decltype(OpDef::formula) formula = BinaryFormulaOf<kOp>,
                           AttrSet optional = 0) {
  return {.name = name,
          .inputs = kBoth<kRole>,
          .outputs = kResult<kRule>,
          .optional = optional,
          .traits = Traits(kElementwise, kInPlace) | traits,
          .plan = PlanBroadcast,
          .run = run,
          .formula = formula};
}

constexpr OpDef kOps[] = {
    Arithmetic<PromotedType, Binary::kAdd>("add", Traits(kSum)),
    Arithmetic<NumericType, Binary::kSub>("sub"),
    Arithmetic<PromotedType, Binary::kMul>("mul", Traits(kProduct)),
    Arithmetic<DivType, Binary::kDiv, Role::kQuotient>(
        "div", 0, RunDivision<Binary::kDiv>, DivisionFormula<Binary::kDiv>, SetOf(Attr::kRounding)),
    Arithmetic<NumericType, Binary::kFloorDiv>("floorDiv", 0, RunDivision<Binary::kFloorDiv>,
                                               DivisionFormula<Binary::kFloorDiv>),
    Arithmetic<NumericType, Binary::kMod>("mod", 0, RunDivision<Binary::kMod>,
                                          DivisionFormula<Binary::kMod>),
    Arithmetic<NumericType, Binary::kPow>("pow", 0, RunPow, PowFormula),
    Arithmetic<PromotedType, Binary::kMin, Role::kUpperBound>("minimum"),
    Arithmetic<PromotedType, Binary::kMax, Role::kLowerBound>("maximum"),
    {.name = "atan2",
     .inputs = {{"y", Role::kQuotient}, {"x", Role::kQuotient}},
     .outputs = kResult<AngleType>,
     .traits = Traits(kElementwise, kInPlace),
     .plan = PlanBroadcast,
     .run = RunBinary<Binary::kAtan2>,
     .formula = BinaryFormulaOf<Binary::kAtan2>},
};

}  // namespace

OpTable ArithmeticOps() { return kOps; }

}  // namespace strew
