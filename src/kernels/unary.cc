// Element-wise functions. Highway's approximations cover finite inputs in range; the rest is ours.
#include <hwy/highway.h>
// clang-format off: it needs the header above.
#include <hwy/contrib/math/math-inl.h>
// clang-format on

#include <limits>

#include "kernels/map_loop.h"
#include "kernels/reducers.h"
#include "kernels/series.h"

namespace strew {
namespace {

template <class D, class V>
HWY_INLINE V Exponential(D d, V x) {
  // Just past the point of overflow, which then gives infinity by itself.
  const V most = hn::Set(d, sizeof(hn::TFromD<D>) == 4 ? 89 : 710);
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(d, hn::IfThenElse(hn::Gt(x, most), most, x)));
}

// min(x, 0) - log(1 + e^-|x|), with a logarithm that keeps the digits of a tiny power.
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
      // The square root is right for the other special cases: NaN below 0, and infinity.
      const V special = hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Neg(infinity), hn::Sqrt(x));
      const auto is_ordinary = hn::And(hn::Gt(x, hn::Zero(d)), hn::Lt(x, infinity));
      return hn::IfThenElse(is_ordinary, hn::Log(d, x), special);
    }
  }
};

template <class T, size_t... kOp>
MapKernel KernelFor(Unary op, std::index_sequence<kOp...> /*ops*/) {
  static constexpr MapKernel kKernels[] = {MapLoop<1, Function<static_cast<Unary>(kOp)>, T, T>...};
  return kKernels[static_cast<size_t>(op)];
}

}  // namespace

MapKernel UnaryKernel(Unary op, DType dtype) {
  constexpr auto kOps = std::make_index_sequence<static_cast<size_t>(Unary::kTanh) + 1>();
  return dtype == DType::kFloat32 ? KernelFor<float>(op, kOps) : KernelFor<double>(op, kOps);
}

}  // namespace strew
