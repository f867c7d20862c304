#include "kernels/normalize.h"

#include <algorithm>
#include <cmath>

#include "kernels/simd.h"

namespace strew {

// In float64 no square of a float32 overflows or vanishes, and a long sum stays accurate.
void NormalizeRows(float* out, const float* rows, size_t count, size_t width, double least) {
  const Full<float> d;
  const Full<double> wide;
  const hn::Half<Full<float>> half;
  for (; count > 0; --count, out += width, rows += width) {
    auto lower = hn::Zero(wide);
    auto upper = lower;
    for (size_t i = 0; i < width; i += kLanes<float>) {
      auto x = hn::LoadU(d, rows + i);
      if (width - i < kLanes<float>) x = hn::IfThenElseZero(hn::FirstN(d, width - i), x);
      const auto a = hn::PromoteLowerTo(wide, x);
      const auto b = hn::PromoteUpperTo(wide, x);
      lower = hn::Add(lower, hn::Mul(a, a));
      upper = hn::Add(upper, hn::Mul(b, b));
    }
    const double length = std::sqrt(hn::ReduceSum(wide, hn::Add(lower, upper)));
    const auto factor = hn::Set(wide, 1 / std::max(length, least));
    for (size_t i = 0; i < width; i += kLanes<float>) {
      const auto x = hn::LoadU(d, rows + i);
      const auto a = hn::DemoteTo(half, hn::Mul(hn::PromoteLowerTo(wide, x), factor));
      const auto b = hn::DemoteTo(half, hn::Mul(hn::PromoteUpperTo(wide, x), factor));
      StoreUpTo(hn::Combine(d, b, a), d, out + i, width - i);
    }
  }
}

}  // namespace strew
