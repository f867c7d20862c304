#include "ops/op.h"

#include <bit>

#include "core/error.h"

namespace strew {
namespace {

void CheckInputs(const OpDef& op, const Call& call) {
  size_t slot = 0;
  bool complete = true;
  for (const char* at = op.signature; *at != '\0'; ++at) {
    if (at[1] != ' ' && at[1] != '\0') continue;
    do {
      complete = complete && (*at == '?' || call.Optional(slot) != nullptr);
      ++slot;
    } while (*at == '*' && slot < call.inputs.size());
  }
  if (!complete || call.inputs.size() > slot) {
    Fail(Code::kArgument, "got {} inputs, but takes ({})", call.inputs.size(), op.signature);
  }
}

const char* FirstNameIn(AttrSet attrs) {
  return InfoOf(static_cast<Attr>(std::countr_zero(attrs))).name;
}

}  // namespace

void CheckCall(const OpDef& op, const Call& call) {
  CheckInputs(op, call);
  if (const AttrSet missing = op.required & ~call.attrs.given; missing != 0) {
    Fail(Code::kArgument, "{} is required", FirstNameIn(missing));
  }
  if (const AttrSet extra = call.attrs.given & ~(op.required | op.optional); extra != 0) {
    Fail(Code::kArgument, "{} is not one of its options", FirstNameIn(extra));
  }
}

void MakePlan(const OpDef& op, const Call& call, Plan& plan) {
  CheckCall(op, call);
  plan.dtype = op.dtype(call);
  op.plan(call, plan);
  for (int output = 0; output < op.outputs; ++output) CheckShape(plan.shapes[output]);
}

Tensor Invoke(std::string_view name, std::initializer_list<const Tensor*> inputs,
              const Attrs& attrs) {
  const OpDef& op = *FindOp(name);
  const Call call{{inputs.begin(), inputs.size()}, attrs};
  Plan plan;
  MakePlan(op, call, plan);
  Tensor output;
  op.run(call, plan, &output);
  return output;
}

DType FirstInputType(const Call& call) { return call[0].dtype; }

void RequireFloat(DType dtype, const char* name) {
  if (!IsFloat(dtype)) Fail(Code::kDType, "{} needs a float dtype, but got {}", name, dtype);
}

AxisSplit SplitAt(const Shape& shape, int axis) {
  return {shape.Count(0, axis), shape.Count(axis, axis + 1), shape.Count(axis + 1)};
}

}  // namespace strew
