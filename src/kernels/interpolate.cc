#include "kernels/interpolate.h"

#include "kernels/simd.h"

namespace strew {

void Interpolate(const double* lows, const double* highs, const double* fractions, size_t count,
                 double* out) {
  const Full<double> d;
  for (size_t i = 0; i < count; i += 2) {
    const auto low = hn::LoadU(d, lows + i);
    const auto high = hn::LoadU(d, highs + i);
    const auto fraction = hn::LoadU(d, fractions + i);
    const auto rest = hn::Sub(hn::Set(d, 1), fraction);
    const auto gap = hn::Sub(high, low);
    // Starting from the nearer end keeps the result between the two.
    const auto from_nearer =
        hn::IfThenElse(hn::Lt(fraction, rest),  //
                       hn::Add(low, hn::Mul(gap, fraction)), hn::Sub(high, hn::Mul(gap, rest)));
    const auto weighted = hn::Add(hn::Mul(low, rest), hn::Mul(high, fraction));
    const auto between = hn::IfThenElse(hn::IsFinite(gap), from_nearer, weighted);
    StoreUpTo(hn::IfThenElse(hn::Eq(fraction, hn::Zero(d)), low, between), d, out + i, count - i);
  }
}

}  // namespace strew
