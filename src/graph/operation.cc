#include "graph/operation.h"

#include <algorithm>

#include "indexing/addressing.h"
#include "ops/run.h"

namespace strew {
namespace {

// Attributes are clamped to the integers that JavaScript can pass. That also keeps an element of a
// tensor from being taken for kUnknown.
constexpr int64_t kLargestAttr = int64_t{1} << 53;

// Inference computes a result only from inputs that are no larger than this.
constexpr size_t kMostElementsToInferFrom = 64;

void CheckAttrSource(const Operand& operand, const Value& value) {
  const char* name = InfoOf(operand.attr).name;
  const Shape& shape = value.tensor.shape;
  RequireIndices(value.tensor, name);
  if (!value.has_rank) return;
  if (operand.reading == Reading::kElement) {
    if (shape.IsKnown() && shape.Count() != 1) {
      Fail(Code::kShape, "{} comes from a tensor of shape {}, but needs one element", name, shape);
    }
    return;
  }
  const int least_rank = operand.reading == Reading::kVector ? 1 : 0;
  if (shape.rank() < least_rank || shape.rank() > 1 || shape.Count() > kMaxRank) {
    Fail(Code::kShape, "{} has shape {}, but must be a list of at most {}", name, shape, kMaxRank);
  }
}

// Keeps the first mention of each axis, whichever end it is counted from.
Dims WithoutRepeats(const Dims& axes, int rank) {
  Dims distinct;
  for (const int64_t axis : axes) {
    const int64_t alias = axis < 0 ? axis + rank : axis - rank;
    const bool exists = axis >= -rank && axis < rank;
    const auto is_same = [&](int64_t earlier) { return earlier == axis || earlier == alias; };
    if (!exists || std::ranges::none_of(distinct, is_same)) distinct.Append(axis);
  }
  return distinct;
}

bool IsShortAndIntegral(const Tensor& output) {
  return !IsFloat(output.dtype) && output.shape.IsKnown() && output.size() <= kMaxRank;
}

}  // namespace

void Operation::SetAttrs(const Attrs& values) {
  attrs = values.given == 0 ? nullptr : Shared<const Attrs>::Make(values);
}

bool Operation::Has(Role role) const {
  for (size_t at = 0; at < operands.size() && operands[at].reading == Reading::kInput; ++at) {
    if (operands[at].value != kNone && def->input(at).role == role) return true;
  }
  return false;
}

void Arguments::Read(const Operation& operation, const Value* values) {
  inputs_.clear();
  attrs_ = &operation.GetAttrs();
  attrs_known_ = can_plan_ = true;
  for (const Operand& operand : operation.operands) {
    const Value* value = operand.value == kNone ? nullptr : &values[operand.value];
    if (operand.reading == Reading::kInput) {
      inputs_.push_back(value != nullptr ? &value->tensor : nullptr);
      if (value != nullptr && !value->has_rank) can_plan_ = false;
      continue;
    }
    if (!HasReadAttrs()) read_ = *attrs_;
    attrs_ = &read_;
    ReadAttr(operand, values[operand.value]);
  }
}

void Arguments::ReadAttr(const Operand& operand, const Value& value) {
  const Attr attr = operand.attr;
  const Tensor& tensor = value.tensor;
  const bool is_list = IsList(attr);
  const bool is_element = operand.reading == Reading::kElement;
  Dims list;
  if (operand.reading == Reading::kShape) {
    list = tensor.shape;
    if (!value.has_rank) can_plan_ = false;
  } else {
    CheckAttrSource(operand, value);
    if (is_element && is_list) list = read_.List(attr);
    if (!is_element && !value.HasShape()) can_plan_ = false;
    const size_t count = is_element ? 1 : tensor.size();
    for (size_t at = 0; at < count; ++at) {
      list.Append(tensor.storage ? std::clamp(tensor.IntegerAt(at), -kLargestAttr, kLargestAttr)
                                 : kUnknown);
    }
    if (operand.reading == Reading::kAxisSet && can_plan_) {
      if (count == 0) return;
      list = WithoutRepeats(list, inputs_[0]->rank());
    }
  }
  // Plans accept unknown sizes in a shape, but no other unknown attribute.
  if (!list.IsKnown() && InfoOf(attr).kind != AttrKind::kShape) can_plan_ = false;
  if (!list.IsKnown() || !can_plan_) attrs_known_ = false;
  if (is_list) {
    read_.SetList(attr, list);
  } else {
    read_.Set(attr, list[0]);
  }
}

Array<Value> Infer(const OpDef& op, const Arguments& arguments, Plan& plan) {
  const Call call = arguments.call();
  (arguments.CanPlan() ? MakePlan : PlanDTypes)(op, call, plan);
  const bool has_rank = arguments.CanPlan() && !plan.has_open_rank;

  const auto is_known_and_small = [](const Tensor* input) {
    return input == nullptr || (input->storage && input->size() <= kMostElementsToInferFrom);
  };
  const bool runs_now = has_rank && arguments.AreAttrsKnown() &&
                        std::ranges::all_of(plan.outputs, IsShortAndIntegral) &&
                        std::ranges::all_of(call.inputs, is_known_and_small);
  Array<Value> outputs;
  for (const Tensor& output : runs_now ? RunOp(op, call, plan) : plan.outputs)
    outputs.push_back({output, has_rank});
  return outputs;
}

void FailIn(const Operation& operation, const Error& error) {
  const std::string_view text = error.message;
  // By convention, advice in a message follows a semicolon, or is a parenthesis about `bounds`.
  const size_t advice = std::min(text.find("; "), text.find(" (bounds"));
  String cause = operation.is_bridged ? text.substr(0, advice) : text;
  const OpDef* op = operation.def;
  for (size_t slot = 0; slot < operation.operands.size() && error.code == Code::kIndex; ++slot) {
    const Blame& blame = operation.operands[slot].blame;
    if (blame.op == nullptr) continue;
    // A message about a bad index starts with the name of its input.
    const std::string_view name = operation.def->input(slot).name;
    if (text.substr(0, text.find_first_of("[ ")) != name) continue;
    op = blame.op;
    cause = Format("{}{}", op->input(blame.input).name, String(text.substr(name.size())));
  }
  // Decoding only some rows is what an eager caller knows as the gather of a quantised table.
  const char* name = op->Is(Trait::kDecodes) && operation.Has(Role::kIndices) ? "gather" : op->name;
  if (operation.is_recorded) Fail(error.code, "{}: {}", name, cause);
  Fail(error.code, "{}: {}: {}", operation.label, name, cause);
}

}  // namespace strew
