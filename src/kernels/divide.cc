// Division: the true quotient, the quotient rounded towards zero or down, and the remainder.
#include "kernels/divide.h"

#include <bit>
#include <cmath>

#include "kernels/map_loop.h"
#include "kernels/split_integer.h"

namespace strew {
namespace {

// This must never trap, since it also runs on the arbitrary lanes past the end of a tensor.
template <class T>
T DivideLane(T a, T b) {
  if (std::is_signed_v<T> && b == static_cast<T>(-1))
    return static_cast<T>(0 - static_cast<uint64_t>(a));
  return b == 0 ? 0 : a / b;
}

// Wasm cannot divide integer vectors, but doubles hold 32-bit quotients with digits to spare. The
// fraction of a / b is a multiple of 1 / |b|, so adding 0.5 / |b| - 0.5 leaves the floor as the
// nearest whole number, by a margin that rounding errors cannot cross. Adding kRoundsToWhole then
// puts that number in the low bits, which is much quicker than a saturating conversion.
template <bool kFloors, class D, class V>
HWY_INLINE V QuotientOfWords(D d, V a, V b) {
  const hn::Repartition<double, D> wide;
  const auto divide = [wide](auto x, auto y) __attribute__((always_inline)) {
    const auto half = hn::Set(wide, 0.5);
    const auto reciprocal = hn::Div(hn::Set(wide, 1), y);
    const auto quotient = hn::Mul(x, reciprocal);
    auto shift = hn::Sub(hn::Mul(hn::Abs(reciprocal), half), half);
    if constexpr (!kFloors) shift = hn::Xor(shift, hn::And(quotient, hn::SignBit(wide)));
    return hn::Add(hn::Add(quotient, shift), hn::Set(wide, kRoundsToWhole));
  };
  const auto low = divide(hn::PromoteLowerTo(wide, a), hn::PromoteLowerTo(wide, b));
  const auto high = divide(hn::PromoteUpperTo(wide, a), hn::PromoteUpperTo(wide, b));
  return hn::ConcatEven(d, hn::BitCast(d, high), hn::BitCast(d, low));
}

// The plain quotient. For integers it is rounded towards zero.
struct Quotient {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V a, V b) const {
    using T = hn::TFromD<D>;
    if constexpr (std::is_floating_point_v<T>) {
      return hn::Div(a, b);
    } else if constexpr (sizeof(T) == 4) {
      return QuotientOfWords<std::is_unsigned_v<T>>(d, a, b);
    } else {
      return hn::Dup128VecFromValues(d, DivideLane(hn::GetLane(a), hn::GetLane(b)),
                                     DivideLane(hn::ExtractLane(a, 1), hn::ExtractLane(b, 1)));
    }
  }
};

struct TruncatedFloatQuotient {
  template <class D, class V>
  HWY_INLINE V operator()(D /*d*/, V a, V b) const {
    return hn::Trunc(hn::Div(a, b));
  }
};

// Truncation rounded up wherever the remainder and the divisor have opposite signs.
struct FlooredSignedQuotient {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V a, V b) const {
    if constexpr (sizeof(hn::TFromD<D>) == 4) return QuotientOfWords<true>(d, a, b);
    const V quotient = Quotient{}(d, a, b);
    const V remainder = hn::Sub(a, hn::Mul(quotient, b));
    const V minus_one_if_opposite = hn::BroadcastSignBit(hn::Xor(remainder, b));
    return hn::Add(quotient,
                   hn::IfThenZeroElse(hn::Eq(remainder, hn::Zero(d)), minus_one_if_opposite));
  }
};

// The floor of the exact quotient. The division may round up to a whole number, as 1 / 0.1 does to
// 10, and then the sign of the exact remainder shows that the answer is one less.
struct FlooredDoubleQuotient {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V a, V b) const {
    const V zero = hn::Zero(d);
    const V floor = hn::Floor(hn::Div(a, b));
    const V product = hn::Mul(floor, b);
    const V remainder = hn::IfThenElse(
        hn::Eq(floor, zero), a, hn::Sub(hn::Sub(a, product), ProductError(d, floor, b, product)));
    const V towards_divisor = hn::Xor(remainder, hn::And(b, hn::SignBit(d)));
    const auto is_too_high =
        hn::And(hn::Lt(towards_divisor, zero), hn::Le(hn::Abs(floor), hn::Set(d, 0x1p53)));
    const V result = hn::IfThenElse(is_too_high, hn::Sub(floor, hn::Set(d, 1.0)), floor);
    // As in NumPy, an infinite dividend has no remainder, and so no floor, unless the divisor is 0.
    return hn::IfThenElse(hn::And(hn::IsInf(a), hn::Ne(b, zero)), hn::NaN(d), result);
  }

  // Dekker's method: the halves of two doubles have products that are exact.
  template <class D, class V>
  HWY_INLINE static V ProductError(D d, V x, V y, V product) {
    const hn::RebindToUnsigned<D> du;
    const auto upper_half = [&](V value) __attribute__((always_inline)) {
      const auto bits = hn::Add(hn::BitCast(du, value), hn::Set(du, uint64_t{1} << 26));
      return hn::BitCast(d, hn::ShiftLeft<27>(hn::ShiftRight<27>(bits)));
    };
    const V x_high = upper_half(x);
    const V y_high = upper_half(y);
    const V x_low = hn::Sub(x, x_high);
    const V y_low = hn::Sub(y, y_high);
    V error = hn::Sub(hn::Mul(x_high, y_high), product);
    error = hn::Add(hn::Add(error, hn::Mul(x_high, y_low)), hn::Mul(x_low, y_high));
    return hn::Add(error, hn::Mul(x_low, y_low));
  }
};

// What is left after the floored quotient. It has the sign of the divisor.
struct IntegerRemainder {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V a, V b) const {
    using Floored =
        std::conditional_t<std::is_signed_v<hn::TFromD<D>>, FlooredSignedQuotient, Quotient>;
    return hn::Sub(a, hn::Mul(Floored{}(d, a, b), b));
  }
};

// The same for doubles. The remainder of the magnitudes is exact, so only its move to the divisor's
// side of 0 can round.
struct DoubleRemainder {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V a, V b) const {
    const V divisor = hn::Abs(b);
    V rest = OfMagnitudes(d, hn::Abs(a), divisor);
    const auto is_whole = hn::Eq(rest, hn::Zero(d));
    rest = hn::IfNegativeThenElse(hn::Xor(a, b), hn::Sub(divisor, rest), rest);
    return hn::CopySign(hn::IfThenZeroElse(is_whole, rest), b);
  }

  template <class D, class V>
  HWY_INLINE static V OfMagnitudes(D d, V a, V b) {
    const V quotient = hn::Floor(hn::Div(a, b));
    // Otherwise the quotient may have lost digits or the product may overflow. NaN fails too.
    const auto is_ordinary =
        hn::And(hn::Lt(quotient, hn::Set(d, 0x1p52)), hn::Lt(hn::Add(a, b), hn::Set(d, 0x1p1022)));
    if (HWY_UNLIKELY(!hn::AllTrue(d, is_ordinary))) {
      return hn::Dup128VecFromValues(d, std::fmod(hn::GetLane(a), hn::GetLane(b)),
                                     std::fmod(hn::ExtractLane(a, 1), hn::ExtractLane(b, 1)));
    }
    const V product = hn::Mul(quotient, b);
    const V rest =
        hn::Sub(hn::Sub(a, product), FlooredDoubleQuotient::ProductError(d, quotient, b, product));
    // The division may have rounded up to a whole number.
    return hn::Add(rest, hn::IfThenElseZero(hn::Lt(rest, hn::Zero(d)), b));
  }
};

// The quotient of two magnitudes, rounded once. The long division gives at least 63 bits, and the
// last of them is set if there is a remainder, so that the conversion sees no false tie.
template <class Float>
[[gnu::noinline]] Float RoundedQuotient(uint64_t a, uint64_t b) {
  if (a == 0 || b == 0) return static_cast<Float>(a) / static_cast<Float>(b);
  const int a_shift = std::countl_zero(a);
  const int b_shift = std::countl_zero(b);
  const __uint128_t dividend = static_cast<__uint128_t>(a << a_shift) << 63;
  const uint64_t divisor = b << b_shift;
  const auto quotient = static_cast<uint64_t>(dividend / divisor);
  const bool has_remainder = static_cast<uint64_t>(dividend) != quotient * divisor;
  const Float scale = static_cast<Float>(uint64_t{1} << b_shift) /
                      static_cast<Float>(uint64_t{1} << a_shift) * static_cast<Float>(0x1p-63);
  return static_cast<Float>(quotient | (has_remainder ? 1 : 0)) * scale;
}

template <class T>
uint64_t MagnitudeOf(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    // Lanes past the end of a tensor may hold anything, and this keeps their conversion defined.
    return std::abs(value) < 0x1p63 ? static_cast<uint64_t>(std::abs(value)) : 0;
  } else {
    return std::cmp_less(value, 0) ? 0 - static_cast<uint64_t>(value)
                                   : static_cast<uint64_t>(value);
  }
}

// Recomputes both lanes of `estimate`, which has the right signs, by long division.
template <class D, class A, class B>
HWY_INLINE hn::Vec<D> DivideExactly(D d, A a, B b, hn::Vec<D> estimate) {
  using Float = hn::TFromD<D>;
  const Float lanes[] = {
      RoundedQuotient<Float>(MagnitudeOf(hn::GetLane(a)), MagnitudeOf(hn::GetLane(b))),
      RoundedQuotient<Float>(MagnitudeOf(hn::ExtractLane(a, 1)),
                             MagnitudeOf(hn::ExtractLane(b, 1)))};
  return hn::CopySign(hn::LoadU(d, lanes), estimate);
}

// Divides 32-bit integers, which come as doubles, to float32. Rounding to a double first does harm
// only if that lands halfway between two floats by chance, which takes a divisor above 2^28.
struct NarrowTrueQuotient {
  template <class D, class V>
  HWY_INLINE hn::Vec<D> operator()(D d, V a, V b) const {
    const hn::DFromV<V> wide;
    const hn::RebindToUnsigned<decltype(wide)> du;
    const V quotient = hn::Div(a, b);
    const auto dropped_bits = hn::ShiftLeft<35>(hn::BitCast(du, quotient));
    const auto is_halfway = hn::Eq(dropped_bits, hn::Set(du, uint64_t{1} << 63));
    const auto is_in_doubt =
        hn::And(hn::RebindMask(wide, is_halfway), hn::Gt(hn::Abs(b), hn::Set(wide, 0x1p28)));
    const auto estimate = hn::DemoteTo(d, quotient);
    return HWY_LIKELY(hn::AllFalse(wide, is_in_doubt)) ? estimate
                                                       : DivideExactly(d, a, b, estimate);
  }
};

// Divides 64-bit integers to float64. Only those that a double cannot hold need long division.
struct WideTrueQuotient {
  template <class D, class A, class B>
  HWY_INLINE hn::Vec<D> operator()(D d, A a, B b) const {
    const auto x = SplitInteger(d, a);
    const auto y = SplitInteger(d, b);
    const auto estimate = hn::Div(x.rounded, y.rounded);
    const bool is_exact = hn::AllTrue(d, hn::Eq(hn::Or(x.excess, y.excess), hn::Zero(d)));
    return HWY_LIKELY(is_exact) ? estimate : DivideExactly(d, a, b, estimate);
  }
};

template <class A>
MapKernel WideTrueKernel(DType b) {
  return b == DType::kInt64 ? MapLoop<1, WideTrueQuotient, double, A, int64_t>
                            : MapLoop<1, WideTrueQuotient, double, A, uint64_t>;
}

}  // namespace

MapKernel DivisionKernel(Binary op, DType dtype) {
  return WithWideLane<true>(dtype, [op]<class T>(T /*lane*/) -> MapKernel {
    if constexpr (std::is_floating_point_v<T>) {
      if (op == Binary::kTruncDiv) return MapLoop<1, TruncatedFloatQuotient, T, T, T>;
      if (op == Binary::kFloorDiv) return MapLoop<1, FlooredDoubleQuotient, double, double, double>;
      if (op == Binary::kMod) return MapLoop<1, DoubleRemainder, double, double, double>;
    } else {
      if (op == Binary::kMod) return MapLoop<1, IntegerRemainder, T, T, T>;
      if constexpr (std::is_signed_v<T>) {
        if (op == Binary::kFloorDiv) return MapLoop<1, FlooredSignedQuotient, T, T, T>;
      }
    }
    return MapLoop<1, Quotient, T, T, T>;
  });
}

MapKernel TrueQuotientKernel(DType a, DType b) {
  if (a == DType::kFloat64) return MapLoop<1, NarrowTrueQuotient, float, double, double>;
  return a == DType::kInt64 ? WideTrueKernel<int64_t>(b) : WideTrueKernel<uint64_t>(b);
}

}  // namespace strew
