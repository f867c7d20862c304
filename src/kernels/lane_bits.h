#pragma once

#include "kernels/simd.h"

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

namespace strew {

// Packs a mask into an integer, with lane i in bit i. Wasm has a single instruction for this, which
// Highway does not use.
template <class T>
HWY_INLINE uint32_t LaneBits([[maybe_unused]] Full<T> d, hn::Mask<Full<T>> mask) {
#ifdef __wasm_simd128__
  static_assert(sizeof(T) != 2);
  if constexpr (sizeof(T) == 1) return wasm_i8x16_bitmask(mask.raw);
  return sizeof(T) == 4 ? wasm_i32x4_bitmask(mask.raw) : wasm_i64x2_bitmask(mask.raw);
#else
  return static_cast<uint32_t>(hn::BitsFromMask(d, mask));
#endif
}

}  // namespace strew
