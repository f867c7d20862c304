// The addition behind the kernels of overflow.h. Only kernel sources include this.
#pragma once

#include <type_traits>

#include "kernels/simd.h"

namespace strew {

// Adds unsigned lanes, which hold the bits of signed integers if `kSigned`. The top bit of a lane
// of `seen_` is set once a total in that lane has left the safe half of the range.
template <class D, bool kSigned>
class WatchedSum {
 public:
  using T = hn::TFromD<D>;
  using V = hn::Vec<D>;

  // `total` is 0, or was returned by a WatchedSum.
  HWY_INLINE V operator()(V total, V term) {
    const V sum = hn::Add(total, term);
    Watch(sum, term);
    return sum;
  }

  // An unsigned term in the top half acts as a negative one would, so it is watched too.
  HWY_INLINE void Watch(V sum, V term) {
    constexpr T kQuarter = T{1} << (8 * sizeof(T) - 2);
    seen_ = hn::Or(seen_, kSigned ? hn::Add(sum, hn::Set(D(), kQuarter)) : hn::Or(sum, term));
  }

  HWY_INLINE bool is_exact() const {
    const hn::RebindToSigned<D> di;
    return hn::AllFalse(di, hn::Lt(hn::BitCast(di, seen_), hn::Zero(di)));
  }

 private:
  V seen_ = hn::Zero(D());
};

// Calls `visit.operator()<T, kSigned>()` for an integer dtype of 32 or 64 bits.
template <class Visit>
HWY_INLINE auto WithWatchedLane(DType dtype, const Visit& visit) {
  if (dtype == DType::kInt32) return visit.template operator()<uint32_t, true>();
  if (dtype == DType::kUint32) return visit.template operator()<uint32_t, false>();
  if (dtype == DType::kInt64) return visit.template operator()<uint64_t, true>();
  return visit.template operator()<uint64_t, false>();
}

}  // namespace strew
