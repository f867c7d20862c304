#include "kernels/encode_rows.h"

#include <algorithm>
#include <cmath>

#include "kernels/simd.h"

namespace strew {
namespace {

constexpr Full<float> kFloats;
constexpr Full<int32_t> kIntegers;

}  // namespace

Extent ExtentOf(const float* row, size_t width) {
  const auto first = hn::Set(kFloats, *row);
  auto least = first;
  auto greatest = first;
  // x - x is 0 for a finite x, and NaN for any other.
  auto faults = hn::Zero(kFloats);
  for (size_t i = 0; i < width; i += 4) {
    const auto x =
        hn::IfThenElse(FirstLanes(kFloats, width - i), hn::LoadU(kFloats, row + i), first);
    least = hn::IfThenElse(hn::Lt(x, least), x, least);
    greatest = hn::IfThenElse(hn::Gt(x, greatest), x, greatest);
    faults = hn::Add(faults, hn::Sub(x, x));
  }
  const float fault = hn::ReduceSum(kFloats, faults);
  return {hn::ReduceMin(kFloats, least) + fault, hn::ReduceMax(kFloats, greatest) + fault};
}

EncodedRow EncodeRow(const float* row, size_t width, Coding coding, uint8_t* codes) {
  const bool is_packed = coding == Coding::kNibbles;
  const Extent extent = ExtentOf(row, width);
  const int32_t most = is_packed ? 15 : 127;
  const float bias = is_packed ? extent.least : 0;
  const float scale =
      (is_packed ? extent.greatest - bias : extent.peak()) / static_cast<float>(most);
  const auto divisor = hn::Set(kFloats, scale > 0 ? scale : INFINITY);

  auto sums = hn::Zero(kIntegers);
  auto squares = hn::Zero(kIntegers);
  const auto four_codes = [&](size_t i) __attribute__((always_inline)) {
    const auto x = hn::Div(hn::Sub(hn::LoadU(kFloats, row + i), hn::Set(kFloats, bias)), divisor);
    const auto four = hn::IfThenElseZero(
        FirstLanes(kIntegers, width - i),
        hn::Clamp(hn::NearestInt(x), hn::Set(kIntegers, -most), hn::Set(kIntegers, most)));
    sums = hn::Add(sums, four);
    squares = hn::Add(squares, hn::Mul(four, four));
    return four;
  };
  const Full<int16_t> shorts;
  const hn::Full64<int8_t> bytes;
  for (size_t i = 0; i < width; i += 8) {
    const auto lower = four_codes(i);
    auto eight = hn::DemoteTo(bytes, hn::OrderedDemote2To(shorts, lower, four_codes(i + 4)));
    size_t count = std::min<size_t>(8, width - i);
    if (is_packed) {
      eight = hn::Or(hn::ConcatEven(bytes, eight, eight),
                     hn::ShiftLeft<4>(hn::ConcatOdd(bytes, eight, eight)));
      count /= 2;
    }
    StoreUpTo(eight, bytes, reinterpret_cast<int8_t*>(codes), count);
    codes += count;
  }
  const double step = scale;
  const double square =
      step * step * hn::ReduceSum(kIntegers, squares) +
      bias * (2 * step * hn::ReduceSum(kIntegers, sums) + static_cast<double>(width) * bias);
  return {scale, bias, std::sqrt(square)};
}

}  // namespace strew
