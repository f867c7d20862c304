// Element-wise functions of one operand. Plans fill `walks[0]`.
#include <cmath>

#include "core/error.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Trait;

DType NegatedType(const Call& call) { return RefuseBool(call[0].dtype); }

// Whether `op` leaves every value of this integer dtype unchanged.
bool IsIdentity(Unary op, DType dtype) {
  return op == Unary::kFloor || op == Unary::kRound ||
         (op == Unary::kAbs && !IsSignedInteger(dtype));
}

// There are no unary kernels for integers. Their neg is 0 - x, relu is max(0, x), and abs is
// max(x, -x).
void RunUnary(Unary op, const Tensor& x, Tensor& out) {
  if (IsFloat(out.dtype)) {
    Transform(op, x, out.Writable());
  } else if (IsIdentity(op, out.dtype)) {
    out = x;
  } else if (op == Unary::kAbs) {
    Tensor negated{x.shape, x.dtype, {}};
    RunUnary(Unary::kNeg, x, negated);
    Combine(Binary::kMax, x, negated, out.Writable());
  } else {
    const Tensor zero = Filled(out.dtype, {}, 0);
    Combine(op == Unary::kNeg ? Binary::kSub : Binary::kMax, zero, x, out.Writable());
  }
}

InstructionId UnaryFormula(Unary op, InstructionId x, DType dtype, Formula& formula) {
  if (IsFloat(dtype)) return formula.Transform(op, x, dtype);
  if (IsIdentity(op, dtype)) return x;
  const InstructionId other = op == Unary::kAbs ? UnaryFormula(Unary::kNeg, x, dtype, formula)
                                                : formula.Constant(0, dtype, formula[x].size);
  return formula.Combine(op == Unary::kNeg ? Binary::kSub : Binary::kMax, other, x, dtype);
}

Element SlopeOf(const Call& call, DType dtype) {
  return ElementOf(call.attrs.Number(Attr::kSlope, 0.01), dtype);
}

void PlanLeakyRelu(const Call& call, Plan& plan) {
  if (!std::isfinite(call.attrs.Number(Attr::kSlope)))
    Fail(Code::kArgument, "slope must be finite");
  PlanBroadcast(call, plan);
}

void RunLeakyRelu(const Call& call, const Plan& plan, Tensor* outputs) {
  const DType dtype = ComputeType(plan.dtype());
  const Tensor slope = Filled(dtype, {}, SlopeOf(call, dtype));
  Combine(Binary::kLeakyRelu, call[0], slope, outputs[0].Writable());
}

InstructionId LeakyReluFormula(const Call& call, const Plan& plan, Formula& formula) {
  const DType dtype = ComputeType(plan.dtype());
  const InstructionId slope = formula.Constant(SlopeOf(call, dtype), dtype, call[0].size());
  return formula.Combine(Binary::kLeakyRelu, formula.ByRows(0), slope, plan.dtype());
}

template <Unary kOp, DTypeRule kRule>
constexpr OpDef Function(const char* name) {
  return {.name = name,
          .inputs = kOnlyX,
          .outputs = kResult<kRule>,
          .traits = Traits(kElementwise, kInPlace),
          .plan = PlanBroadcast,
          .run = [](const Call& call, const Plan& /*plan*/,
                    Tensor* outputs) { RunUnary(kOp, call[0], outputs[0]); },
          .formula =
              [](const Call& /*call*/, const Plan& plan, Formula& formula) {
                return UnaryFormula(kOp, formula.ByRows(0), plan.dtype(), formula);
              }};
}

// The dtype in which sin and cos read their operand. Rounding a large integer to float32 would move
// it by whole radians.
DType AngleType(DType given) {
  if (IsFloat(given)) return ComputeType(given);
  return SizeOf(given) < 4 ? DType::kFloat32 : DType::kFloat64;
}

template <Unary kOp>
constexpr OpDef FunctionOfAngle(const char* name) {
  OpDef def = Function<kOp, FractionalType>(name);
  def.run = [](const Call& call, const Plan& plan, Tensor* outputs) {
    const DType dtype = AngleType(call[0].dtype);
    const MapInput angles[] = {{&call[0], dtype}};
    Map(plan.walks[0], angles, UnaryKernel(kOp, dtype), dtype, outputs[0].Writable());
  };
  def.formula = [](const Call& call, const Plan& plan, Formula& formula) {
    const InstructionId y = formula.Transform(kOp, formula.ByRows(0), AngleType(call[0].dtype));
    return formula.Cast(y, plan.dtype());
  };
  return def;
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
    FunctionOfAngle<Unary::kSin>("sin"),
    FunctionOfAngle<Unary::kCos>("cos"),
    Function<Unary::kAbs, FirstInputType>("abs"),
    Function<Unary::kRound, FirstInputType>("round"),
    Function<Unary::kLogSigmoid, FractionalType>("logSigmoid"),
    {.name = "leakyRelu",
     .inputs = kOnlyX,
     .outputs = kResult<FractionalType>,
     .optional = SetOf(Attr::kSlope),
     .traits = Traits(kElementwise, kInPlace),
     .plan = PlanLeakyRelu,
     .run = RunLeakyRelu,
     .formula = LeakyReluFormula},
};

}  // namespace

OpTable FunctionsOps() { return kOps; }

}  // namespace strew
