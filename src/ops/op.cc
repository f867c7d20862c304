#include "ops/op.h"

#include <algorithm>
#include <bit>

#include "core/error.h"

namespace strew {
namespace {

[[noreturn]] void FailForInputs(const OpDef& op, const Call& call) {
  static constexpr const char* kMarks[] = {"", "?", "*"};
  Joined signature(" ");
  for (const Input& input : op.inputs)
    signature.Add(Format("{}{}", input.name, kMarks[static_cast<int>(input.arity)]));
  Fail(Code::kArgument, "got {} inputs, but takes ({})", call.inputs.size(), signature.text());
}

void CheckInputs(const OpDef& op, const Call& call) {
  size_t slot = 0;
  for (const Input& input : op.inputs) {
    do {
      if (input.arity != Arity::kOptional && call.Optional(slot) == nullptr)
        FailForInputs(op, call);
      ++slot;
    } while (input.arity == Arity::kRepeated && slot < call.inputs.size());
  }
  if (call.inputs.size() > slot) FailForInputs(op, call);
}

const char* FirstNameIn(AttrSet attrs) {
  return InfoOf(static_cast<Attr>(std::countr_zero(attrs))).name;
}

void CheckAttrs(const OpDef& op, const Attrs& attrs) {
  if (const AttrSet missing = op.required & ~attrs.given; missing != 0) {
    Fail(Code::kArgument, "{} is required", FirstNameIn(missing));
  }
  if (const AttrSet extra = attrs.given & ~(op.required | op.optional); extra != 0) {
    Fail(Code::kArgument, "{} is not one of its options", FirstNameIn(extra));
  }
}

}  // namespace

const Input& OpDef::input(size_t slot) const {
  return inputs.begin()[std::min(slot, inputs.size() - 1)];
}

void PlanDTypes(const OpDef& op, const Call& call, Plan& plan) {
  CheckInputs(op, call);
  CheckAttrs(op, call.attrs);
  plan.outputs.Resize(op.outputs.size());
  Tensor* planned = plan.outputs.begin();
  for (const Output& output : op.outputs) (planned++)->dtype = output.dtype(call);
}

void MakePlan(const OpDef& op, const Call& call, Plan& plan) {
  PlanDTypes(op, call, plan);
  op.plan(call, plan);
  for (const Tensor& output : plan.outputs) CheckShape(output.shape);
}

}  // namespace strew
