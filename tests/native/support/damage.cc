#include <algorithm>
#include <limits>

#include "core/error.h"
#include "support/case.h"

namespace strew::test {
namespace {

Dims Altered(const Dims& dims, Choices& choose) {
  const int at = choose.Below(dims.rank() + 1);
  const bool inserts = dims.rank() < kMaxRank && choose.OneIn(3);
  Dims result;
  result.Append(dims, 0, at);
  if (inserts || (at < dims.rank() && !choose.OneIn(4))) result.Append(AwkwardInteger(choose));
  result.Append(dims, inserts ? at : at + 1);
  return result;
}

double ScalarFor(const AttrInfo& info, Choices& choose) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (info.kind == AttrKind::kInteger) return static_cast<double>(AwkwardInteger(choose));
  if (info.kind == AttrKind::kBoolean) return choose.Below(2);
  if (!info.choices.empty()) return choose.Below(info.choices.size());
  return choose.Among<double>({0, 1, -1, 0.5, 256, -129, 65520, 0x1p31, 0x1p63, -0x1p63, 0x1p64,
                               1e300, kInfinity, -kInfinity, kInfinity * 0});
}

void DamageAttribute(Case& drawn, Choices& choose) {
  std::vector<Attr> candidates;
  const AttrSet taken = choose.OneIn(16) ? 0 : drawn.op->required | drawn.op->optional;
  for (int number = 0; number < kAttrCount; ++number) {
    const auto attr = static_cast<Attr>(number);
    if (taken == 0 || (taken & SetOf(attr)) != 0) candidates.push_back(attr);
  }
  const Attr attr = candidates[choose.Below(candidates.size())];
  if (choose.OneIn(8)) {
    drawn.attrs.given &= ~SetOf(attr);
  } else if (!IsList(attr)) {
    drawn.attrs.Set(attr, ScalarFor(InfoOf(attr), choose));
  } else {
    drawn.attrs.SetList(attr, Altered(drawn.attrs.List(attr), choose));
  }
}

bool IsPossible(const Shape& shape) {
  try {
    CheckShape(shape);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Changes a size everywhere it occurs, which keeps shapes in agreement and so gets past the checks.
void ReplaceSize(Case& drawn, int64_t before, int64_t after) {
  const auto replaced = [&](Dims dims) {
    for (int axis = 0; axis < dims.rank(); ++axis) {
      if (dims[axis] == before) dims[axis] = after;
    }
    return dims;
  };
  for (Dims& list : drawn.attrs.lists) list = replaced(list);
  for (auto& operand : drawn.operands) {
    if (!operand || !IsPossible(replaced(operand->tensor.shape))) continue;
    operand->tensor.shape = replaced(operand->tensor.shape);
    operand->limits = replaced(operand->limits);
  }
}

}  // namespace

int64_t AwkwardInteger(Choices& choose) {
  if (!choose.OneIn(3)) return choose.Among<int64_t>({0, 1, 2, 3, 4, 5, 7, 8, 9, -1, -2, -3, -9});
  const int64_t power = int64_t{1} << choose.Among({8, 15, 16, 30, 31, 32, 33, 53});
  const int64_t size = power - choose.Below(3);
  return choose.OneIn(4) ? -size : size;
}

void Damage(Case& drawn, Choices& choose) {
  auto& operands = drawn.operands;
  const int way = choose.Below(16);
  if (way < 5 || operands.empty()) return DamageAttribute(drawn, choose);
  if (way == 5) return operands.pop_back();
  std::optional<Argument>& operand = operands[choose.Below(operands.size())];
  if (way == 6) return operands.push_back(std::optional(operand));
  if (way == 7 || !operand) {
    operand = choose.OneIn(2) ? std::nullopt : std::optional(Argument{});
    return;
  }
  Tensor& tensor = operand->tensor;
  if (way < 10) {
    tensor.dtype = static_cast<DType>(choose.Below(kDTypeCount));
  } else if (way < 13 && tensor.rank() > 0) {
    const int64_t before = tensor.shape[choose.Below(tensor.rank())];
    ReplaceSize(drawn, before, AwkwardInteger(choose));
  } else if (const Shape shape = Altered(tensor.shape, choose); IsPossible(shape)) {
    tensor.shape = shape;
  }
}

}  // namespace strew::test
