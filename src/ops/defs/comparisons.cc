// less, greater, equal and their opposites. Plans fill `walks[0]`.
#include "dense/elementwise.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Trait;

DType ComparedType(const Call& call) {
  PromotedType(call);
  return DType::kBool;
}

template <Binary kOp>
void RunComparison(const Call& call, const Plan& plan, Tensor* outputs) {
  MapBinary(kOp, plan.walks[0], call[0], call[1], outputs[0].Writable());
}

template <Binary kOp>
void RunSwapped(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  Combine(kOp, call[1], call[0], outputs[0].Writable());
}

constexpr OpDef Comparison(const char* name, decltype(OpDef::run) run) {
  return {.name = name,
          .inputs = kTwoOperands,
          .outputs = kResult<ComparedType>,
          .traits = Traits(kElementwise),
          .plan = PlanBroadcast,
          .run = run};
}

constexpr OpDef kOps[] = {
    Comparison("less", RunComparison<Binary::kLess>),
    Comparison("greater", RunSwapped<Binary::kLess>),
    Comparison("lessEqual", RunComparison<Binary::kLessEqual>),
    Comparison("greaterEqual", RunSwapped<Binary::kLessEqual>),
    Comparison("notEqual", RunComparison<Binary::kNotEqual>),
    Comparison("equal", RunComparison<Binary::kEqual>),
};

}  // namespace

OpTable ComparisonsOps() { return kOps; }

}  // namespace strew
