// gradMul and gradDiv, with which gradient rules apply the chain rule. They are mul and div, except
// that the result is 0 wherever the cotangent `dy` is 0. Plans fill `walks[0]`.
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Trait;

DType CotangentType(const Call& call) {
  const DType dtype = PromotedType(call);
  RequireFloat(dtype, "a gradient");
  return dtype;
}

constexpr std::initializer_list<Input> kInputs = {{"dy", Role::kOperand}, {"x", Role::kOperand}};

template <Binary kOp>
constexpr OpDef ChainRuleOp(const char* name, TraitSet traits = 0) {
  return {.name = name,
          .inputs = kInputs,
          .outputs = kResult<CotangentType>,
          .traits = Traits(kElementwise, kInPlace, kInternal) | traits,
          .plan = PlanBroadcast,
          .run = RunBinary<kOp>,
          .formula = BinaryFormulaOf<kOp>};
}

constexpr OpDef kOps[] = {
    ChainRuleOp<Binary::kGradMul>("gradMul", Traits(kProduct, kTakesCotangent)),
    ChainRuleOp<Binary::kGradDiv>("gradDiv", Traits(kTakesCotangent)),
};

}  // namespace

OpTable CotangentOps() { return kOps; }

}  // namespace strew
