// less, greater, equal and their opposites, and isNaN. Plans fill `walks[0]`.
#include "dense/elementwise.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Trait;

DType BoolType(const Call& /*call*/) { return DType::kBool; }

template <Binary kOp>
void RunSwapped(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  Combine(kOp, call[1], call[0], outputs[0].Writable());
}

constexpr std::initializer_list<Input> kComparedOperands = {{"x", Role::kExact},
                                                            {"y", Role::kExact}};

template <Binary kOp, bool kSwaps = false>
constexpr OpDef Comparison(const char* name) {
  return {.name = name,
          .inputs = kComparedOperands,
          .outputs = kResult<BoolType>,
          .traits = Traits(kElementwise),
          .plan = PlanBroadcast,
          .run = kSwaps ? RunSwapped<kOp> : RunBinary<kOp>,
          .formula = BinaryFormulaOf<kOp, kSwaps>};
}

// Only NaN differs from itself.
void RunIsNan(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  Combine(Binary::kNotEqual, call[0], call[0], outputs[0].Writable());
}

InstructionId IsNanFormula(const Call& /*call*/, const Plan& /*plan*/, Formula& formula) {
  const InstructionId x = formula.ByRows(0);
  return formula.Combine(Binary::kNotEqual, x, x, DType::kBool);
}

constexpr OpDef kOps[] = {
    Comparison<Binary::kLess>("less"),
    Comparison<Binary::kLess, true>("greater"),
    Comparison<Binary::kLessEqual>("lessEqual"),
    Comparison<Binary::kLessEqual, true>("greaterEqual"),
    Comparison<Binary::kNotEqual>("notEqual"),
    Comparison<Binary::kEqual>("equal"),
    {.name = "isNaN",
     .inputs = kOnlyX,
     .outputs = kResult<BoolType>,
     .traits = Traits(kElementwise),
     .plan = PlanBroadcast,
     .run = RunIsNan,
     .formula = IsNanFormula},
};

}  // namespace

OpTable ComparisonsOps() { return kOps; }

}  // namespace strew
