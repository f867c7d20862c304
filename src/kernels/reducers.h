// Function objects that combine two vectors. Element-wise ops, reductions and scatters share them.
// `kSigned` says whether signed integers need a kernel of their own.
#pragma once

#include <cmath>
#include <type_traits>

#include "core/indexing.h"
#include "kernels/simd.h"

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

namespace strew {

struct SumOf {
  static constexpr bool kSigned = false;
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Add(a, b);
  }
};

struct ProductOf {
  static constexpr bool kSigned = false;
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Mul(a, b);
  }
};

// The maximum or minimum, which is NaN if either operand is. Of two equal values, such as 0 and -0,
// it gives `a`.
template <bool kLargest>
struct ExtremeOf {
  static constexpr bool kSigned = true;

  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    using T = hn::TFromV<V>;
    const hn::DFromV<V> d;
    if constexpr (std::is_floating_point_v<T>) {
      // Where `b` is NaN this sets all bits, which is a NaN too.
      return hn::Or(KeepUnlessBeaten(a, b), hn::VecFromMask(d, hn::IsNaN(b)));
    } else if constexpr (sizeof(T) == 8) {
      return hn::IfThenElse(kLargest ? hn::Lt(a, b) : hn::Lt(b, a), b, a);
    } else {
      return kLargest ? hn::Max(a, b) : hn::Min(a, b);
    }
  }

  // A faster form for floats, which gives `a` if either operand is NaN.
  template <class V>
  static HWY_INLINE V KeepUnlessBeaten(V a, V b) {
#ifdef __wasm_simd128__
    // pmin and pmax are one instruction on x86, whereas wasm's NaN-propagating min and max take
    // eight.
    if constexpr (sizeof(hn::TFromV<V>) == 4) {
      return V{kLargest ? wasm_f32x4_pmax(a.raw, b.raw) : wasm_f32x4_pmin(a.raw, b.raw)};
    } else {
      return V{kLargest ? wasm_f64x2_pmax(a.raw, b.raw) : wasm_f64x2_pmin(a.raw, b.raw)};
    }
#else
    return hn::IfThenElse(kLargest ? hn::Lt(a, b) : hn::Lt(b, a), b, a);
#endif
  }
};

using MaxOf = ExtremeOf<true>;
using MinOf = ExtremeOf<false>;

// The value that a float sum, maximum or minimum starts from.
template <class Op>
inline constexpr float kFloatIdentity = std::is_same_v<Op, SumOf>   ? 0
                                        : std::is_same_v<Op, MaxOf> ? -INFINITY
                                                                    : INFINITY;

// Lane k is the reduction of the lanes of `vectors[k]`.
template <class Op, class D>
HWY_INLINE hn::Vec<D> ReduceEach(D d, const hn::Vec<D>* vectors) {
  const auto pairs = [d](auto x, auto y) {
    return Op{}(hn::InterleaveLower(d, x, y), hn::InterleaveUpper(d, x, y));
  };
  if constexpr (hn::MaxLanes(d) == 2) {
    return pairs(vectors[0], vectors[1]);
  } else {
    return pairs(pairs(vectors[0], vectors[2]), pairs(vectors[1], vectors[3]));
  }
}

// Calls `visit` with MinOf or MaxOf; or with SumOf for any other `reduce`.
template <class Visit>
HWY_INLINE auto WithReducer(Reduce reduce, const Visit& visit) {
  if (reduce == Reduce::kMax) return visit(MaxOf{});
  if (reduce == Reduce::kMin) return visit(MinOf{});
  return visit(SumOf{});
}

}  // namespace strew
