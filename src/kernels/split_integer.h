// Converts integers to floats of the same width, and tells what the rounding changed.
#pragma once

#include "kernels/simd.h"

namespace strew {

// The integer is exactly `rounded - excess`.
template <class V>
struct RoundedInteger {
  V rounded;
  V excess;
};

// The high and low bits are converted apart, which is exact, so only their sum rounds.
template <class D, class Integer>
HWY_INLINE RoundedInteger<hn::Vec<D>> SplitInteger(D d, Integer x) {
  hn::Vec<D> high, low;
  if constexpr (sizeof(hn::TFromD<D>) == 4) {
    const hn::RebindToSigned<D> di;
    high = hn::Mul(hn::ConvertTo(d, hn::BitCast(di, hn::ShiftRight<8>(x))), hn::Set(d, 256.0F));
    low = hn::ConvertTo(d, hn::And(hn::BitCast(di, x), hn::Set(di, 255)));
  } else {
    // Wasm cannot convert 64-bit lanes. Instead, each half becomes the low digits of a large power
    // of two, which is then subtracted. Adding 2^63 first makes a signed integer unsigned.
    const hn::RebindToUnsigned<D> du;
    constexpr bool kIsSigned = std::is_signed_v<hn::TFromV<Integer>>;
    const auto bits = hn::Xor(hn::BitCast(du, x), hn::Set(du, uint64_t{kIsSigned} << 63));
    high = hn::Sub(hn::Or(hn::BitCast(d, hn::ShiftRight<32>(bits)), hn::Set(d, 0x1p84)),
                   hn::Set(d, kIsSigned ? 0x1p84 + 0x1p63 : 0x1p84));
    low = hn::Sub(hn::Or(hn::BitCast(d, hn::And(bits, hn::Set(du, uint64_t{UINT32_MAX}))),
                         hn::Set(d, 0x1p52)),
                  hn::Set(d, 0x1p52));
  }
  const auto rounded = hn::Add(high, low);
  return {rounded, hn::Sub(hn::Sub(rounded, high), low)};
}

}  // namespace strew
