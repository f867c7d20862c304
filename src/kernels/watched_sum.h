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

  // Adding this to a total moves the safe half of the range to where the top bit is clear.
  static constexpr T kBias = kSigned ? T{1} << (8 * sizeof(T) - 2) : 0;

  // `total` is 0, or was returned by a WatchedSum.
  HWY_INLINE V operator()(V total, V term) {
    const V sum = hn::Add(total, term);
    Watch(sum, term);
    return sum;
  }

  // The same for a total that already includes kBias, which saves an addition in a long loop.
  HWY_INLINE V AddToBiased(V total, V term) {
    const V sum = hn::Add(total, term);
    WatchBiased(sum, term);
    return sum;
  }

  HWY_INLINE void Watch(V sum, V term) { WatchBiased(hn::Add(sum, hn::Set(D(), kBias)), term); }

  HWY_INLINE bool is_exact() const {
    const hn::RebindToSigned<D> di;
    return hn::AllFalse(di, hn::Lt(hn::BitCast(di, seen_), hn::Zero(di)));
  }

 private:
  // An unsigned term in the top half acts as a negative one would, so it is watched too.
  HWY_INLINE void WatchBiased(V sum, V term) {
    seen_ = hn::Or(seen_, kSigned ? sum : hn::Or(sum, term));
  }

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
