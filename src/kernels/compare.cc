// Comparisons. Each gives the answer for the operands' exact values, even where no dtype holds
// both.
#include "kernels/map_loop.h"
#include "kernels/split_integer.h"

namespace strew {
namespace {

template <Binary kOp, class V>
HWY_INLINE auto Holds(V a, V b) {
  if constexpr (kOp == Binary::kLess) return hn::Lt(a, b);
  if constexpr (kOp == Binary::kEqual) return hn::Eq(a, b);
  if constexpr (kOp == Binary::kLessEqual) return hn::Le(a, b);
  if constexpr (kOp == Binary::kNotEqual) return hn::Ne(a, b);
  if constexpr (kOp == Binary::kSame)
    return hn::Or(hn::Eq(a, b), hn::And(hn::IsNaN(a), hn::IsNaN(b)));
}

template <Binary kOp>
struct Comparison {
  template <class D, class V>
  HWY_INLINE auto operator()(D bools, V a, V b) const {
    return BoolsFromMask(bools, hn::DFromV<V>(), Holds<kOp>(a, b));
  }
};

// For 32-bit values. It packs the masks of four vectors into one whole vector of bools.
template <Binary kOp, class T>
void CompareWords(void* results, const MapSource* sources, size_t count) {
  const Full<T> d;
  const Full<int16_t> halves;
  const Full<int8_t> bools;
  auto* out = static_cast<int8_t*>(results);
  const auto* a = reinterpret_cast<const T*>(sources[0].data);
  const auto* b = reinterpret_cast<const T*>(sources[1].data);
  const size_t a_step = 16 * sources[0].step;
  const size_t b_step = 16 * sources[1].step;
  const auto mask = [&](size_t i) __attribute__((always_inline)) {
    return hn::BitCast(Full<int32_t>(),
                       hn::VecFromMask(d, Holds<kOp>(hn::LoadU(d, a + i), hn::LoadU(d, b + i))));
  };
  for (;; count -= 16, out += 16, a += a_step, b += b_step) {
    const auto masks = hn::OrderedDemote2To(bools, hn::OrderedDemote2To(halves, mask(0), mask(4)),
                                            hn::OrderedDemote2To(halves, mask(8), mask(12)));
    StoreUpTo(hn::And(masks, hn::Set(bools, 1)), bools, out, count);
    if (count <= 16) return;
  }
}

// Compares an integer with a float of its width, or an int64 with a uint64. Either pair is replaced
// by two values of one type that are ordered in the same way. With `kSwapped`, the float or the
// uint64 is the left operand.
template <Binary kOp, bool kSwapped>
struct MixedComparison {
  template <class D, class A, class B>
  HWY_INLINE auto operator()(D bools, A a, B b) const {
    if constexpr (kSwapped) {
      return Compare(bools, b, a);
    } else {
      return Compare(bools, a, b);
    }
  }

  template <class D, class Integer, class Other>
  HWY_INLINE static auto Compare(D bools, Integer integer, Other other) {
    const hn::DFromV<Other> d;
    Other left, right;
    if constexpr (std::is_floating_point_v<hn::TFromV<Other>>) {
      // Where `rounded` and `other` differ, they do so by more than the rounding added. So the
      // rounding of the subtraction cannot change the answer.
      const auto [rounded, excess] = SplitInteger(d, integer);
      left = hn::Sub(rounded, other);
      right = excess;
    } else {
      // A negative integer is below every unsigned one, as 0 is below the largest.
      const Other is_negative = hn::BitCast(d, hn::BroadcastSignBit(integer));
      left = hn::AndNot(is_negative, hn::BitCast(d, integer));
      right = hn::Or(is_negative, other);
    }
    return Comparison<kOp>{}(bools, kSwapped ? right : left, kSwapped ? left : right);
  }
};

// Equality does not depend on the operands' order, so its swapped kernel only swaps the sources.
template <MapKernel kKernel>
void SwapSources(void* out, const MapSource* sources, size_t count) {
  const MapSource swapped[] = {sources[1], sources[0]};
  kKernel(out, swapped, count);
}

template <Binary kOp, class Integer, class Other>
MapKernel MixedKernel(bool is_swapped) {
  constexpr MapKernel kKernel = MapLoop<1, MixedComparison<kOp, false>, uint8_t, Integer, Other>;
  if (!is_swapped) return kKernel;
  if constexpr (kOp >= Binary::kEqual) {
    return SwapSources<kKernel>;
  } else {
    return MapLoop<1, MixedComparison<kOp, true>, uint8_t, Other, Integer>;
  }
}

template <Binary kOp>
MapKernel KernelFor(DType a, DType b) {
  if (a == b) {
    return WithLane<(kOp < Binary::kEqual)>(a, []<class T>(T /*lane*/) -> MapKernel {
      constexpr bool kIsEqual = kOp == Binary::kSame && std::is_integral_v<T>;
      constexpr Binary kTest = kIsEqual ? Binary::kEqual : kOp;
      if constexpr (sizeof(T) == 4) {
        return CompareWords<kTest, T>;
      } else {
        return MapLoop<1, Comparison<kTest>, uint8_t, T, T>;
      }
    });
  }
  // One of two different dtypes is an integer, so there are never two NaNs.
  constexpr Binary kMixed = kOp == Binary::kSame ? Binary::kEqual : kOp;
  const bool is_swapped = a > b;
  const DType integer = std::min(a, b);
  if (integer == DType::kInt32) return MixedKernel<kMixed, int32_t, float>(is_swapped);
  if (integer == DType::kUint32) return MixedKernel<kMixed, uint32_t, float>(is_swapped);
  if (integer == DType::kUint64) return MixedKernel<kMixed, uint64_t, double>(is_swapped);
  return std::max(a, b) == DType::kUint64 ? MixedKernel<kMixed, int64_t, uint64_t>(is_swapped)
                                          : MixedKernel<kMixed, int64_t, double>(is_swapped);
}

}  // namespace

MapKernel ComparisonKernel(Binary op, DType a, DType b) {
  if (op == Binary::kLess) return KernelFor<Binary::kLess>(a, b);
  if (op == Binary::kLessEqual) return KernelFor<Binary::kLessEqual>(a, b);
  if (op == Binary::kEqual) return KernelFor<Binary::kEqual>(a, b);
  if (op == Binary::kNotEqual) return KernelFor<Binary::kNotEqual>(a, b);
  return KernelFor<Binary::kSame>(a, b);
}

}  // namespace strew
