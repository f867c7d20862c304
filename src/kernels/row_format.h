// How a kernel loads the floats of a stored row into registers. A new format of table is one more
// of these; any other dtype reaches the kernels through LoadRows.
#pragma once

#include "kernels/simd.h"

namespace strew {

using Floats = hn::Vec<Full<float>>;

// `Load` gives four values, each divided by kScale. Sums round at that scale just as they would at
// full size, so only totals need to be scaled back. `WasExact` says whether every load so far was
// right.
struct Float32Rows {
  using Stored = float;
  static constexpr float kScale = 1;

  HWY_INLINE Floats Load(const Stored* from) const { return hn::LoadU(Full<float>(), from); }
  bool WasExact() const { return true; }
};

// Moved into a float32's fields without a new bias, a finite float16 is exactly its value over
// 2^112. Infinity and NaN are not.
class Float16Rows {
 public:
  using Stored = int16_t;
  static constexpr float kScale = 0x1p112F;

  HWY_INLINE Floats Load(const Stored* from) {
    const Full<int32_t> d;
    const auto bits = hn::PromoteTo(d, hn::LoadU(hn::Rebind<int16_t, decltype(d)>(), from));
    const auto moved = hn::ShiftLeft<13>(bits);
    peak_ = hn::Max(peak_, hn::And(moved, hn::Set(d, kExponent)));
    return hn::BitCast(Full<float>(), hn::And(moved, hn::Set(d, static_cast<int32_t>(0x8FFFE000))));
  }
  bool WasExact() const { return hn::ReduceMax(Full<int32_t>(), peak_) < kExponent; }

 private:
  static constexpr int32_t kExponent = 0x7C00 << 13;

  hn::Vec<Full<int32_t>> peak_ = hn::Zero(Full<int32_t>());
};

}  // namespace strew
