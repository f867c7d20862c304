// Element-wise functions of one operand. Highway's approximations are valid only for finite inputs
// within a range, so infinities, NaN and overflow are handled here.
#include <hwy/highway.h>
// clang-format off: it needs the header above.
#include <hwy/contrib/math/math-inl.h>
// clang-format on

#include <limits>
#include <numbers>

#include "kernels/map_loop.h"
#include "kernels/reducers.h"
#include "kernels/series.h"

namespace strew {
namespace {

// e^x as 2^n * e^r, where n is the integer nearest to x / ln 2. Highway's version converts between
// floats and integers, which is slow in wasm. Here, adding a large constant rounds n and leaves it
// in the low bits.
HWY_INLINE hn::Vec<Full<float>> Exponential(Full<float> d, hn::Vec<Full<float>> x) {
  const Full<uint32_t> du;
  const auto of = [d](float value) { return hn::Set(d, value); };
  // These limits are just past where the result underflows and overflows. NaN passes through.
  const auto vanishes = hn::Lt(x, of(-104));
  x = MinOf::KeepUnlessBeaten(hn::IfThenZeroElse(vanishes, x), of(89));
  const auto rounder = of(0x1.8p23F + 2 * 127);
  const auto rounded = hn::Add(hn::Mul(x, of(std::numbers::log2e_v<float>)), rounder);
  const auto n = hn::Sub(rounded, rounder);
  // ln 2 with few enough bits that its product with n is exact.
  constexpr float kShortLn2 = 0x1.62e4p-1F;
  const auto r = hn::Sub(hn::Sub(x, hn::Mul(n, of(kShortLn2))),
                         hn::Mul(n, of(static_cast<float>(std::numbers::ln2 - kShortLn2))));
  const auto square = hn::Mul(r, r);
  const auto pair = [&](float even, float odd) {
    return hn::Add(of(1 / even), hn::Mul(r, of(1 / odd)));
  };
  const auto high = hn::Add(pair(24, 120), hn::Mul(square, pair(720, 5040)));
  const auto rest = hn::Mul(square, hn::Add(pair(2, 6), hn::Mul(square, high)));
  const auto power = hn::IfThenZeroElse(vanishes, hn::Add(of(1), hn::Add(r, rest)));
  // 2^n may be out of range by itself, so it is applied as two factors that are both normal
  // numbers.
  const auto exponents = hn::BitCast(du, rounded);
  const auto half = hn::ShiftRight<1>(exponents);
  const auto factor = [d](auto exponent) { return hn::BitCast(d, hn::ShiftLeft<23>(exponent)); };
  return hn::Mul(hn::Mul(power, factor(half)), factor(hn::Sub(exponents, half)));
}

HWY_INLINE hn::Vec<Full<double>> Exponential(Full<double> d, hn::Vec<Full<double>> x) {
  // Clamping just past the point of overflow still gives infinity.
  const auto most = hn::Set(d, 710);
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(d, hn::IfThenElse(hn::Gt(x, most), most, x)));
}

// min(x, 0) - log(1 + e^-|x|). The logarithm is a series that never adds the 1, so it stays
// accurate when e^-|x| is tiny.
template <class D, class V>
HWY_INLINE V LogSigmoid(D d, V x) {
  const V power = Exponential(d, hn::Neg(hn::Abs(x)));
  const V s = hn::Div(power, hn::Add(power, hn::Set(d, 2)));
  constexpr size_t kTerms = sizeof(hn::TFromD<D>) == 4 ? 6 : 16;
  return hn::Sub(MinOf{}(hn::Zero(d), x), hn::Add(hn::Add(s, s), LogRemainder<kTerms>(d, s)));
}

template <Unary kOp>
struct Function {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V x) const {
    using T = hn::TFromD<D>;
    const V one = hn::Set(d, 1);
    if constexpr (kOp == Unary::kNeg) return hn::Neg(x);
    if constexpr (kOp == Unary::kSqrt) return hn::Sqrt(x);
    if constexpr (kOp == Unary::kFloor) return hn::Floor(x);
    if constexpr (kOp == Unary::kRound) return hn::Round(x);
    if constexpr (kOp == Unary::kAbs) return hn::Abs(x);
    if constexpr (kOp == Unary::kLogSigmoid) return LogSigmoid(d, x);
    if constexpr (kOp == Unary::kRelu) return MaxOf{}(hn::Zero(d), x);
    if constexpr (kOp == Unary::kExp) return Exponential(d, x);
    if constexpr (kOp == Unary::kSigmoid)
      return hn::Div(one, hn::Add(one, Exponential(d, hn::Neg(x))));
    if constexpr (kOp == Unary::kTanh) return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(d, x));
    if constexpr (kOp == Unary::kLog) {
      const V infinity = hn::Set(d, std::numeric_limits<T>::infinity());
      // For the other special inputs the square root has the right result: NaN below 0, and
      // infinity for infinity.
      const V special = hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Neg(infinity), hn::Sqrt(x));
      const auto is_ordinary = hn::And(hn::Gt(x, hn::Zero(d)), hn::Lt(x, infinity));
      return hn::IfThenElse(is_ordinary, hn::Log(d, x), special);
    }
  }
};

// These take an instruction or two, so a loop's overhead would dominate unless it is unrolled.
constexpr bool IsShort(Unary op) {
  return op == Unary::kFloor || op == Unary::kNeg || op == Unary::kAbs || op == Unary::kRelu;
}

template <class T, size_t... kOp>
MapKernel KernelFor(Unary op, std::index_sequence<kOp...> /*ops*/) {
  static constexpr MapKernel kKernels[] = {
      MapLoop<(IsShort(static_cast<Unary>(kOp)) ? kUnrollFor<T> : 1),
              Function<static_cast<Unary>(kOp)>, T, T>...};
  return kKernels[static_cast<size_t>(op)];
}

}  // namespace

MapKernel UnaryKernel(Unary op, DType dtype) {
  if (op == Unary::kSin || op == Unary::kCos) return SineKernel(op, dtype);
  constexpr auto kOps = std::make_index_sequence<static_cast<size_t>(Unary::kTanh) + 1>();
  return dtype == DType::kFloat32 ? KernelFor<float>(op, kOps) : KernelFor<double>(op, kOps);
}

}  // namespace strew
