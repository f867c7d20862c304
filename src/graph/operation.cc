#include "graph/operation.h"

#include <algorithm>

#include "ops/addressing.h"

namespace strew {
namespace {

constexpr Attrs kNoAttrs;

// As for an attribute from JavaScript. It also keeps a tensor from spelling kUnknown.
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
  const int least_rank = operand.reading == Reading::kIntegers ? 0 : 1;
  if (shape.rank() < least_rank || shape.rank() > 1 || shape.Count() > kMaxRank) {
    Fail(Code::kShape, "{} has shape {}, but must be a list of at most {}", name, shape, kMaxRank);
  }
}

// Whether the result's rank hangs on a size that is not known yet: the length of gatherNd's
// coordinates, or any size that a squeeze without axes would drop if it were 1.
bool HasOpenRank(const OpDef& op, const Call& call) {
  if (Is(op, "gatherNd")) return !HasKnownDepth(call[1].shape);
  return Is(op, "squeeze") && !call.attrs.Has(Attr::kAxes) && !call[0].shape.IsKnown();
}

}  // namespace

void Operation::SetAttrs(const Attrs& given) {
  attrs = given.given == 0 ? nullptr : std::make_shared<const Attrs>(given);
}

void Arguments::Read(const Operation& operation, const Value* values) {
  inputs_.clear();
  attrs_ = operation.attrs ? operation.attrs.get() : &kNoAttrs;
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
  const bool is_list = static_cast<int>(attr) >= kScalarAttrCount;
  const bool is_element = operand.reading == Reading::kElement;
  Dims list;
  if (operand.reading == Reading::kShape) {
    list = tensor.shape;
    if (!value.has_rank) can_plan_ = false;
  } else {
    CheckAttrSource(operand, value);
    if (is_element && is_list && read_.Has(attr)) list = read_.List(attr);
    if (!is_element && !value.HasShape()) can_plan_ = false;
    const size_t count = is_element ? 1 : tensor.size();
    for (size_t at = 0; at < count; ++at) {
      list.Append(tensor.storage ? std::clamp(tensor.IntegerAt(at), -kLargestAttr, kLargestAttr)
                                 : kUnknown);
    }
    if (operand.reading == Reading::kUnlessEmpty && count == 0 && can_plan_) return;
  }
  // Of all attributes, only shapes may have gaps in a plan.
  if (!list.IsKnown() && !IsOneOf(InfoOf(attr).kind, "shape")) can_plan_ = false;
  if (!list.IsKnown() || !can_plan_) attrs_known_ = false;
  if (is_list) {
    read_.SetList(attr, list);
  } else {
    read_.Set(attr, list[0]);
  }
}

bool Infer(const OpDef& op, const Arguments& arguments, Plan& plan, Value* outputs) {
  const Call call = arguments.call();
  CheckCall(op, call);
  const bool has_plan = arguments.CanPlan() && !HasOpenRank(op, call);
  if (has_plan) {
    MakePlan(op, call, plan);
  } else {
    plan.dtype = op.dtype(call);
  }

  bool is_complete = has_plan && arguments.AreAttrsKnown();
  bool is_small = IsInteger(plan.dtype) && plan.shapes[0].Count() <= kMaxRank;
  for (const Tensor* input : call.inputs) {
    if (input == nullptr) continue;
    is_complete = is_complete && input->shape.IsKnown();
    is_small = is_small && input->storage && input->size() <= kMostElementsToInferFrom;
  }
  Tensor results[kMaxOutputs];
  if (is_complete && is_small) op.run(call, plan, results);
  for (int output = 0; output < op.outputs; ++output) {
    outputs[output] = {{plan.shapes[output], plan.dtype, results[output].storage}, has_plan};
  }
  return is_complete;
}

int PositionOf(const char* word, const char* words) {
  for (int position = 0;; ++position) {
    const char* letter = word;
    bool is_same = true;
    for (; *words != ' ' && *words != '\0'; ++words) is_same = is_same && *letter++ == *words;
    if (is_same && *letter == '\0') return position;
    if (*words++ == '\0') return kNone;
  }
}

bool IsOneOf(const char* word, const char* words) { return PositionOf(word, words) != kNone; }

void FailIn(const Operation& operation, const Error& error) {
  Fail(error.code, "{}: {}: {}", operation.label, operation.def->name, error.message);
}

}  // namespace strew
