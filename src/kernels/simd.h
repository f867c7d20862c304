// What the kernels share: 128-bit vectors, loads and stores of any type, and dispatch on dtype.
// Only kernel sources include this file.
//
// Kernels freely load a whole vector at the end of an array and ignore the extra lanes. That is
// safe because every buffer has kReadSlack bytes after it.
#pragma once

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/dtype.h"

namespace strew {

namespace hn = hwy::HWY_NAMESPACE;

// Vectors are always 128 bits wide, so that a native build adds floats in exactly the order that
// wasm does.
template <class T>
using Full = hn::Full128<T>;
template <class T>
inline constexpr size_t kLanes = 16 / sizeof(T);

template <class T>
HWY_INLINE T ReadUnaligned(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// The lanes `first`, `first + 1` and so on. Highway's Iota, which its FirstN uses too, fills an
// array in a loop and then loads it. Without loop unrolling, that load stalls.
template <class D>
HWY_INLINE hn::Vec<D> Ramp(D d, hn::TFromD<D> first = 0) {
  static constexpr hn::TFromD<D> kSteps[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return hn::Add(hn::LoadU(d, kSteps), hn::Set(d, first));
}

// True in the first `count` lanes.
template <class D>
HWY_INLINE hn::Mask<D> FirstLanes(D d, size_t count) {
  const hn::RebindToSigned<D> di;
  using Lane = hn::TFromD<decltype(di)>;
  return hn::RebindMask(d, hn::Lt(Ramp(di), hn::Set(di, static_cast<Lane>(count))));
}

// Stores the first `bytes` of a vector. It is not inlined, since the tail of every kernel calls it.
void StoreFirstBytes(hn::Vec<Full<uint8_t>> vector, void* to, size_t bytes);

template <class D>
HWY_INLINE void StoreUpTo(hn::Vec<D> vector, D d, hn::TFromD<D>* to, size_t count) {
  if (HWY_LIKELY(count >= hn::MaxLanes(d))) return hn::StoreU(vector, d, to);
  StoreFirstBytes(hn::ResizeBitCast(Full<uint8_t>(), vector), to, count * sizeof(*to));
}

// Calls `visit` with a value of the unsigned type of `size` bytes.
template <class Visit>
HWY_INLINE auto WithBits(size_t size, const Visit& visit) {
  if (size == 4) return visit(uint32_t{});
  if (size == 1) return visit(uint8_t{});
  if (size == 2) return visit(uint16_t{});
  return visit(uint64_t{});
}

// Calls `visit` with a value of the C++ type of `dtype`, which must not be float16. Unless
// `kSigned` is set, signed integers get the unsigned type: wrapping arithmetic gives the same bits
// for both, so they can share a kernel.
template <bool kSigned, class Visit>
HWY_INLINE auto WithLane(DType dtype, const Visit& visit) {
  if (dtype == DType::kFloat32) return visit(float{});
  if (dtype == DType::kFloat64) return visit(double{});
  return WithBits(SizeOf(dtype), [&]<class Bits>(Bits bits) {
    if constexpr (kSigned) {
      if (IsSignedInteger(dtype)) return visit(std::make_signed_t<Bits>{});
    }
    return visit(bits);
  });
}

// WithLane for kernels that take only lanes of 32 and 64 bits.
template <bool kSigned, class Visit>
HWY_INLINE auto WithWideLane(DType dtype, const Visit& visit) {
  return WithLane<kSigned>(dtype, [&]<class T>(T /*lane*/) {
    return visit(std::conditional_t<(sizeof(T) >= 4), T, uint32_t>{});
  });
}

}  // namespace strew
