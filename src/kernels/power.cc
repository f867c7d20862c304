// x to the power of y. For floats that is exp(y * log|x|), in which y magnifies any error of the
// logarithm. So the logarithm and the product are each kept as the sum of two doubles. That is
// accurate enough for pow(3, 4) to be exactly 81.
#include <limits>

#include "kernels/map_loop.h"
#include "kernels/series.h"

namespace strew {
namespace {

using D = Full<double>;
using V = hn::Vec<D>;
constexpr D d;
constexpr Full<uint64_t> du;

constexpr double kLn2High = 0x1.62e42f8p-1;
constexpr double kLn2Low = 0x1.be8e7bcd5e4f2p-27;

// 1/2!, 1/3! and so on.
constexpr auto kExpTerms = [] {
  std::array<double, 12> terms{0.5};
  for (size_t k = 1; k < terms.size(); ++k) terms[k] = terms[k - 1] / static_cast<double>(k + 2);
  return terms;
}();

// The value high + low, with more precision than one double has.
struct DoubleDouble {
  V high;
  V low;
};

HWY_INLINE V Splat(double value) { return hn::Set(d, value); }

// Keeps the top 26 bits of the significand. The product of two such numbers is exact.
HWY_INLINE V HighBits(V x) { return hn::And(x, hn::BitCast(d, hn::Set(du, ~uint64_t{0} << 27))); }

// log(x), for a finite x above 0. Its `high` part has only 26 significant bits.
HWY_INLINE DoubleDouble Logarithm(V x) {
  const auto is_tiny = hn::Lt(x, Splat(0x1p-1000));
  const auto bits = hn::BitCast(du, hn::IfThenElse(is_tiny, hn::Mul(x, Splat(0x1p64)), x));
  // x is m * 2^k, with m within a factor of √2 from 1.
  const auto field = hn::ShiftRight<52>(hn::Add(bits, hn::Set(du, uint64_t{0x95F62} << 32)));
  const V m =
      hn::BitCast(d, hn::Add(hn::Sub(bits, hn::ShiftLeft<52>(field)), hn::BitCast(du, Splat(1))));
  const V k = hn::Sub(hn::Or(hn::BitCast(d, field), Splat(0x1p52)),
                      hn::IfThenElse(is_tiny, Splat(0x1p52 + 1023 + 64), Splat(0x1p52 + 1023)));

  // With s = (m - 1) / (m + 1), log(m) is 2 * s plus a short series in s.
  const V below = hn::Sub(m, Splat(1));
  const V above = hn::Add(m, Splat(1));
  const V s = hn::Div(below, above);
  const V s_high = HighBits(s);
  const V above_high = HighBits(above);
  const V above_low = hn::Sub(m, hn::Sub(above_high, Splat(1)));
  const V left_over =
      hn::Sub(hn::Sub(below, hn::Mul(s_high, above_high)), hn::Mul(s_high, above_low));
  const V s_low = hn::Div(left_over, above);

  const V whole = hn::Mul(k, Splat(kLn2High));
  const V first = hn::Add(s_high, s_high);
  const V rest = LogRemainder<10>(d, s);
  const V high = HighBits(hn::Add(hn::Add(whole, first), rest));
  const V cut = hn::Add(hn::Add(hn::Sub(whole, high), first), rest);
  return {high, hn::Add(cut, hn::Add(hn::Add(s_low, s_low), hn::Mul(k, Splat(kLn2Low))))};
}

// 2^n, for a whole n that is within the exponent range of normal doubles.
HWY_INLINE V TwoTo(V n) {
  return hn::BitCast(d, hn::ShiftLeft<52>(hn::BitCast(du, hn::Add(n, Splat(0x1p52 + 1023)))));
}

// e to the given power, which must be within ±1000.
HWY_INLINE V Exponential(DoubleDouble power) {
  const V n = hn::Round(hn::Mul(hn::Add(power.high, power.low), Splat(1 / (kLn2High + kLn2Low))));
  const V r_high = hn::Sub(power.high, hn::Mul(n, Splat(kLn2High)));
  const V r_low = hn::Sub(power.low, hn::Mul(n, Splat(kLn2Low)));
  const V r = hn::Add(r_high, r_low);
  const V first = hn::Add(Splat(1), r);
  const V lost = hn::Add(hn::Add(hn::Sub(Splat(1), first), r),
                         hn::Mul(hn::Add(hn::Sub(r_high, r), r_low), first));
  const V rest = hn::Mul(hn::Mul(r, r), Polynomial(d, r, kExpTerms));
  const V half = hn::Floor(hn::Mul(n, Splat(0.5)));
  return hn::Mul(hn::Mul(hn::Add(first, hn::Add(lost, rest)), TwoTo(half)),
                 TwoTo(hn::Sub(n, half)));
}

// Zeros, infinities and NaN follow the rules of C's pow.
struct FloatPower {
  HWY_INLINE V operator()(D /*d*/, V x, V y) const {
    const V infinity = Splat(std::numeric_limits<double>::infinity());
    const V zero = hn::Zero(d);
    const V size = hn::Abs(x);
    const DoubleDouble log = Logarithm(size);
    const V y_high = HighBits(y);
    V result = Exponential({hn::Mul(y_high, log.high),
                            hn::Add(hn::Mul(hn::Sub(y, y_high), log.high), hn::Mul(y, log.low))});

    const auto is_ordinary = hn::And(hn::Gt(size, zero), hn::Lt(size, infinity));
    const V power = hn::Mul(
        y, hn::IfThenElse(is_ordinary, log.high, hn::Mul(hn::Sub(size, Splat(1)), infinity)));
    const V extreme = hn::IfThenZeroElse(hn::Lt(power, zero), hn::Mul(power, infinity));
    result = hn::IfThenElse(hn::Lt(hn::Abs(power), Splat(800)), result, extreme);
    result = hn::IfThenElse(hn::Or(hn::Eq(y, zero), hn::Eq(size, Splat(1))), Splat(1), result);

    const V half = hn::Mul(y, Splat(0.5));
    const auto is_whole = hn::Eq(hn::Floor(y), y);
    const auto is_odd = hn::AndNot(hn::Eq(hn::Floor(half), half), is_whole);
    const auto is_complex = hn::AndNot(is_whole, hn::And(is_ordinary, hn::Lt(x, zero)));
    // A result that would be complex gets all bits set, which is a NaN.
    return hn::Or3(result, hn::IfThenElseZero(is_odd, hn::Xor(x, size)),
                   hn::VecFromMask(d, is_complex));
  }
};

// Exponentiation by squaring. It wraps, as repeated multiplication would.
struct IntegerPower {
  template <class DU, class VU>
  HWY_INLINE VU operator()(DU /*d*/, VU x, VU y) const {
    const VU one = hn::Set(du, 1);
    VU result = one;
    for (; !hn::AllTrue(du, hn::Eq(y, hn::Zero(du))); y = hn::ShiftRight<1>(y), x = hn::Mul(x, x)) {
      result = hn::IfThenElse(hn::TestBit(y, one), hn::Mul(result, x), result);
    }
    return result;
  }
};

}  // namespace

MapKernel PowerKernel(DType dtype) {
  if (IsFloat(dtype)) return MapLoop<1, FloatPower, double, double, double>;
  return MapLoop<1, IntegerPower, uint64_t, uint64_t, uint64_t>;
}

}  // namespace strew
