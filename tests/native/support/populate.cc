#include <algorithm>
#include <bit>
#include <cstring>

#include "support/case.h"

namespace strew::test {
namespace {

// Small odd numbers, so that no integer is 0 and sums round; or any bits, NaN and infinity
// included.
uint64_t DataBits(DType dtype, Random& random, bool is_wild) {
  const uint64_t bits = random.Next();
  if (dtype == DType::kBool) return bits & 1;
  if (is_wild) return IsFloat(dtype) ? bits : bits | 1;
  const int64_t odd = static_cast<int64_t>(bits % 32) * 2 - 31;
  const double fraction = static_cast<double>(odd) / 7;
  if (dtype == DType::kFloat16) return (bits & 0x87FF) | 0x3800;
  if (dtype == DType::kFloat32) return std::bit_cast<uint32_t>(static_cast<float>(fraction));
  return dtype == DType::kFloat64 ? std::bit_cast<uint64_t>(fraction) : static_cast<uint64_t>(odd);
}

uint64_t StrayIndex(uint64_t limit, Random& random) {
  const uint64_t strays[] = {limit,
                             ~uint64_t{0},
                             0 - limit,
                             ~limit,
                             uint64_t{1} << 31,
                             uint64_t{1} << 32,
                             uint64_t{1} << 63,
                             random.Next()};
  return strays[random.Below(std::size(strays))];
}

}  // namespace

void Populate(Argument& operand, Random& random, bool strays) {
  Tensor& tensor = operand.tensor = Tensor::Allocate(operand.tensor.dtype, operand.tensor.shape);
  const size_t size = SizeOf(tensor.dtype);
  const size_t count = tensor.size();
  const int depth = IsInteger(tensor.dtype) ? operand.limits.rank() : 0;
  const uint64_t holdable = uint64_t{1} << (8 * size - 1);
  const bool is_wild = random.Below(4) == 0;
  const bool is_crowded = random.Below(4) == 0;
  const bool is_sorted = operand.ascends || random.Below(4) == 0;
  const uint64_t stray_odds = random.Below(2) == 0 ? 4 : count;
  uint8_t* data = tensor.data();
  for (size_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    if (depth == 0) {
      bits = DataBits(tensor.dtype, random, is_wild);
    } else {
      const auto limit = static_cast<uint64_t>(operand.limits[static_cast<int>(i % depth)]);
      const uint64_t reach = std::min({limit, holdable, is_crowded ? uint64_t{3} : limit});
      bits = is_sorted ? reach * i / count : random.Below(reach);
      if (strays && random.Below(stray_odds) == 0) bits = StrayIndex(limit, random);
    }
    std::memcpy(data + i * size, &bits, size);
  }
}

void Populate(Case& drawn, Choices& choose, bool strays) {
  Random random(choose.Byte());
  for (auto& operand : drawn.operands) {
    if (operand) Populate(*operand, random, strays);
  }
}

}  // namespace strew::test
