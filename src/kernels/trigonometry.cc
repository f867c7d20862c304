// sin, cos and atan2. Highway's sine holds only up to 39,000, so angles are reduced here, exactly
// enough for any finite one.
#include <hwy/highway.h>
// clang-format off: it needs the header above.
#include <hwy/contrib/math/math-inl.h>
// clang-format on

#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/divide.h"
#include "kernels/map_loop.h"
#include "kernels/series.h"

namespace strew {
namespace {

constexpr Full<double> kDoubles;
constexpr Full<uint64_t> kWords;
using Doubles = hn::Vec<Full<double>>;

// The bits of 2/π, after one word of zeros that stands for those before the binary point.
constexpr uint64_t kTwoOverPi[] = {0,
                                   0xA2F9836E4E441529,
                                   0xFC2757D1F534DDC0,
                                   0xDB6295993C439041,
                                   0xFE5163ABDEBBC561,
                                   0xB7246E3A424DD2E0,
                                   0x06492EEA09D1921C,
                                   0xFE1DEB1CB129A73E,
                                   0xE88235F52EBB4484,
                                   0xE99C7026B45F7E41,
                                   0x3991D639835339F4,
                                   0x9C845F8BBDF9283B,
                                   0x1FF897FFDE05980F,
                                   0xEF2F118B5A0A6D1F,
                                   0x6D367ECF27CB09B7,
                                   0x4F463F669E5FEA2D,
                                   0x7527BAC7EBE5F17B,
                                   0x3D0739F78A5292EA,
                                   0x6BFB5FB11F8D5D08,
                                   0x56033046FC7B6BAB};

// Angles from here up are reduced by ReduceLarge.
constexpr double kLargeAngle = 0x1p20;

// Payne and Hanek's reduction, for a finite angle of at least kLargeAngle in size. The angle is a
// whole number times a power of two. In its product with 2/π, the early bits of 2/π give only whole
// turns and the late ones are negligible, so a window of 192 bits is enough.
[[gnu::noinline]] void ReduceLarge(double angle, double& rest, uint64_t& quarters) {
  const auto bits = std::bit_cast<uint64_t>(std::abs(angle));
  const __uint128_t whole = (bits & ((uint64_t{1} << 52) - 1)) | (uint64_t{1} << 52);
  const int exponent = static_cast<int>(bits >> 52) - 1075;
  const int first_bit = 64 + exponent - 2;
  const auto product = [&](int word) {
    const uint64_t* at = kTwoOverPi + first_bit / 64 + word;
    const int shift = first_bit % 64;
    return whole * ((at[0] << shift) | (at[1] >> 1 >> (63 - shift)));
  };
  // Quarter turns, with two bits before the binary point.
  __uint128_t turned = (product(0) << 64) + product(1) + (product(2) >> 64);
  if (angle < 0) turned = 0 - turned;
  quarters = static_cast<uint64_t>((turned + (__uint128_t{1} << 125)) >> 126);
  const auto high = static_cast<double>(static_cast<int64_t>(turned >> 62));
  const auto low = static_cast<double>(static_cast<uint64_t>(turned << 2));
  rest = (high + low * 0x1p-64) * (std::numbers::pi * 0x1p-65);
}

// An angle as `quarters` * π/2 + `rest`, where `rest` is within about ±π/4. Only the lowest two
// bits of `quarters` have a meaning.
template <class D>
struct Reduced {
  hn::Vec<D> rest;
  hn::Vec<hn::RebindToUnsigned<D>> quarters;
};

[[gnu::noinline]] Reduced<Full<double>> WithLargeLanes(Doubles x, Reduced<Full<double>> reduced) {
  double angles[2];
  double rests[2];
  uint64_t quarters[2];
  hn::StoreU(x, kDoubles, angles);
  hn::StoreU(reduced.rest, kDoubles, rests);
  hn::StoreU(reduced.quarters, kWords, quarters);
  for (size_t lane = 0; lane < 2; ++lane) {
    if (std::isfinite(angles[lane]) && std::abs(angles[lane]) >= kLargeAngle)
      ReduceLarge(angles[lane], rests[lane], quarters[lane]);
  }
  return {hn::LoadU(kDoubles, rests), hn::LoadU(kWords, quarters)};
}

// Cody and Waite's reduction subtracts π/2 in parts. All but the last have 33 bits, so that their
// products with a count below 2^20 are exact. A float32 result needs fewer of them.
constexpr std::array kPartsForFloat = {0x1.921fb544p0, 0x1.0b4611a626331p-34};
constexpr std::array kPartsForDouble = {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                        0x1.b839a252049c1p-104};

template <size_t kParts>
HWY_INLINE Reduced<Full<double>> ReduceBy(const std::array<double, kParts>& parts, Doubles x) {
  // Adding this constant rounds the count, and leaves it in the low bits.
  const Doubles rounder = hn::Set(kDoubles, kRoundsToWhole);
  const Doubles rounded = hn::Add(hn::Mul(x, hn::Set(kDoubles, 2 / std::numbers::pi)), rounder);
  const Doubles count = hn::Sub(rounded, rounder);
  Doubles rest = x;
#pragma clang loop unroll(full)
  for (const double part : parts) rest = hn::Sub(rest, hn::Mul(count, hn::Set(kDoubles, part)));
  const Reduced<Full<double>> reduced{rest, hn::BitCast(kWords, rounded)};
  const auto is_large = hn::Ge(hn::Abs(x), hn::Set(kDoubles, kLargeAngle));
  return HWY_LIKELY(hn::AllFalse(kDoubles, is_large)) ? reduced : WithLargeLanes(x, reduced);
}

HWY_INLINE Reduced<Full<double>> ReduceAngle(Full<double> /*d*/, Doubles x) {
  return ReduceBy(kPartsForDouble, x);
}

HWY_INLINE Reduced<Full<float>> ReduceAngle(Full<float> d, hn::Vec<Full<float>> x) {
  const auto lower = ReduceBy(kPartsForFloat, hn::PromoteLowerTo(kDoubles, x));
  const auto upper = ReduceBy(kPartsForFloat, hn::PromoteUpperTo(kDoubles, x));
  const hn::Half<Full<float>> half;
  return {hn::Combine(d, hn::DemoteTo(half, upper.rest), hn::DemoteTo(half, lower.rest)),
          hn::OrderedTruncate2To(Full<uint32_t>(), lower.quarters, upper.quarters)};
}

// Every second term of Taylor's series from x^kFirst on: 1/kFirst!, -1/(kFirst + 2)! and so on.
template <class T, int kFirst>
constexpr auto kTaylorTerms = [] {
  std::array<T, sizeof(T) == 4 ? 4 : 8> terms{};
  double term = 1;
  int power = 1;
  while (power < kFirst) term /= ++power;
  for (T& each : terms) {
    each = static_cast<T>(term);
    term /= -(power + 1) * (power + 2);
    power += 2;
  }
  return terms;
}();

// The sine of an angle that is `kQuartersAhead` quarter turns past x. With 1 it is the cosine.
template <int kQuartersAhead>
struct Sine {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V x) const {
    using T = hn::TFromD<D>;
    const hn::RebindToUnsigned<D> du;
    const auto [rest, reduced_quarters] = ReduceAngle(d, x);
    const V square = hn::Mul(rest, rest);
    const V odd_terms = hn::Mul(hn::Mul(rest, square), Polynomial(d, square, kTaylorTerms<T, 3>));
    // The subtraction alone would turn -0 into 0.
    const V sine = hn::Or(hn::Sub(rest, odd_terms), hn::And(rest, hn::SignBit(d)));
    const V even_terms = hn::Mul(square, Polynomial(d, square, kTaylorTerms<T, 4>));
    const V cosine = hn::Sub(hn::Set(d, 1), hn::Mul(square, hn::Sub(hn::Set(d, 0.5), even_terms)));

    const auto quarters = hn::Add(reduced_quarters, hn::Set(du, kQuartersAhead));
    const auto is_odd = hn::RebindMask(d, hn::TestBit(quarters, hn::Set(du, 1)));
    const V sign =
        hn::And(hn::BitCast(d, hn::ShiftLeft<8 * sizeof(T) - 2>(quarters)), hn::SignBit(d));
    return hn::Xor(hn::IfThenElse(is_odd, cosine, sine), sign);
  }
};

// The angle of the point (x, y). It is found within the first eighth of the circle, and mirrored.
struct Angle {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V y, V x) const {
    constexpr auto kPi = std::numbers::pi_v<hn::TFromD<D>>;
    const auto is_steep = hn::Gt(hn::Abs(y), hn::Abs(x));
    const V shorter = hn::Abs(hn::IfThenElse(is_steep, x, y));
    const V longer = hn::Abs(hn::IfThenElse(is_steep, y, x));
    // Two infinities have the slope 1, and two zeros the slope 0.
    V slope = hn::IfThenElse(hn::IsInf(shorter), hn::Set(d, 1), hn::Div(shorter, longer));
    slope = hn::IfThenZeroElse(hn::Eq(longer, hn::Zero(d)), slope);
    V angle = hn::Atan(d, slope);
    angle = hn::IfThenElse(is_steep, hn::Sub(hn::Set(d, kPi / 2), angle), angle);
    angle = hn::IfNegativeThenElse(x, hn::Sub(hn::Set(d, kPi), angle), angle);
    return hn::IfThenElse(hn::IsEitherNaN(x, y), hn::NaN(d), hn::CopySign(angle, y));
  }
};

template <class T>
MapKernel SineKernelFor(Unary op) {
  return op == Unary::kSin ? MapLoop<1, Sine<0>, T, T> : MapLoop<1, Sine<1>, T, T>;
}

}  // namespace

MapKernel SineKernel(Unary op, DType dtype) {
  return dtype == DType::kFloat32 ? SineKernelFor<float>(op) : SineKernelFor<double>(op);
}

MapKernel AngleKernel(DType dtype) {
  return dtype == DType::kFloat32 ? MapLoop<1, Angle, float, float, float>
                                  : MapLoop<1, Angle, double, double, double>;
}

}  // namespace strew
