#include "graph/step.h"

#include <algorithm>

#include "dense/map.h"

namespace strew {

void AddInOrder(Array<int32_t>& numbers, int32_t number) {
  size_t place = numbers.size();
  while (place > 0 && numbers[place - 1] > number) --place;
  if (place == 0 || numbers[place - 1] != number) numbers.Insert(place, number);
}

void DropEmpty(Steps& steps) {
  steps.EraseIf([](const Shared<Step>& step) { return !step; });
}

bool Step::IsPlainScatter() const {
  return Is(Trait::kScatter) &&
         (inputs.back().slot == kNone || def->input(inputs.size() - 1).role != Role::kCondition);
}

StepCall::StepCall(const Step& step) : inputs_(step.inputs.size()), attrs_(step.GetAttrs()) {
  std::ranges::transform(step.inputs, inputs_.begin(), [](const Port& port) {
    return port.slot != kNone ? &port.tensor : nullptr;
  });
}

KnownValue KnownValue::Of(ValueId slot, const Tensor& tensor, bool wants_elements) {
  KnownValue known{slot, tensor.shape, wants_elements && tensor.size() <= kMaxRank};
  if (!known.has_elements) return known;
  const Tensor wide = Cast(tensor, DType::kInt64);
  for (size_t at = 0; at < tensor.size(); ++at) known.elements.Append(wide.data<int64_t>()[at]);
  return known;
}

Tensor KnownValue::ToTensor(DType dtype) const {
  if (!has_elements) return {shape, dtype, {}};
  const Tensor wide = Tensor::Allocate(DType::kInt64, shape);
  std::ranges::copy(elements, wide.data<int64_t>());
  return Cast(wide, dtype);
}

}  // namespace strew
