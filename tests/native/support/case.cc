#include "support/case.h"

#include "core/error.h"

namespace strew::test {

std::vector<const Tensor*> Case::Inputs() const {
  std::vector<const Tensor*> inputs;
  for (const auto& operand : operands) inputs.push_back(operand ? &operand->tensor : nullptr);
  return inputs;
}

std::string Case::Describe() const {
  std::string text = op->name;
  for (const Tensor* input : Inputs()) {
    text += input != nullptr ? Format(" {}{}", input->dtype, input->shape) : " -";
  }
  for (int number = 0; number < kAttrCount; ++number) {
    const auto attr = static_cast<Attr>(number);
    if (!attrs.Has(attr)) continue;
    const String value = number < kScalarAttrCount ? String(std::to_string(attrs.Number(attr)))
                                                   : Format("{}", attrs.List(attr));
    text += Format(" {}={}", InfoOf(attr).name, value);
  }
  return text;
}

}  // namespace strew::test
