// The loop that every element-wise kernel shares. A kernel supplies a function of vectors; this
// file advances the pointers and handles the last, partial vector.
#pragma once

#include <algorithm>
#include <utility>

#include "kernels/map.h"
#include "kernels/simd.h"

namespace strew {

// Stores `function(d, inputs...)` for each vector of inputs, where `d` is the output's Highway tag.
// If the types differ in width, each step takes as many lanes as fit for the widest.
template <size_t kUnroll, class Out, class... In, class Function, size_t... kSlot>
HWY_INLINE void MapVectors(Out* out, const MapSource* sources, size_t count, Function function,
                           std::index_sequence<kSlot...> /*slots*/) {
  constexpr size_t kStep = std::min({kLanes<Out>, kLanes<In>...});
  const hn::FixedTag<Out, kStep> d;
  const uint8_t* at[] = {sources[kSlot].data...};
  const size_t strides[] = {sources[kSlot].step * kStep * sizeof(In)...};
  const auto compute = [&](size_t ahead) __attribute__((always_inline)) {
    return function(
        d, hn::LoadU(hn::FixedTag<In, kStep>(), reinterpret_cast<const In*>(at[kSlot]) + ahead)...);
  };
  if constexpr (kUnroll > 1) {
    for (; count >= kUnroll * kStep; count -= kUnroll * kStep, out += kUnroll * kStep) {
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kUnroll; ++i) hn::StoreU(compute(i * kStep), d, out + i * kStep);
      ((at[kSlot] += kUnroll * strides[kSlot]), ...);
    }
    if (count == 0) return;
  }
  for (;; count -= kStep, out += kStep) {
    const auto result = compute(0);
    if (HWY_UNLIKELY(count <= kStep)) {
      return StoreFirstBytes(hn::ResizeBitCast(Full<uint8_t>(), result), out, count * sizeof(Out));
    }
    hn::StoreU(result, d, out);
    ((at[kSlot] += strides[kSlot]), ...);
  }
}

// A MapKernel for a function object that has no state.
template <size_t kUnroll, class Function, class Out, class... In>
void MapLoop(void* out, const MapSource* sources, size_t count) {
  MapVectors<kUnroll, Out, In...>(static_cast<Out*>(out), sources, count, Function{},
                                  std::index_sequence_for<In...>());
}

// Only float32 and the 32-bit integers of indices, which nearly all work is in, are worth the size
// of an unrolled loop.
template <class T>
inline constexpr size_t kUnrollFor =
    std::is_same_v<T, float> || std::is_same_v<T, uint32_t> ? 4 : 1;

// Converts a mask to bytes that are 0 or 1.
template <class DBool, class D>
HWY_INLINE hn::Vec<DBool> BoolsFromMask(DBool bools, D d, hn::Mask<D> mask) {
  const hn::RebindToUnsigned<D> du;
  const auto bits = hn::BitCast(du, hn::VecFromMask(d, mask));
  if constexpr (sizeof(hn::TFromD<D>) == 1) {
    return hn::And(bits, hn::Set(bools, 1));
  } else {
    return hn::And(hn::TruncateTo(bools, bits), hn::Set(bools, 1));
  }
}

}  // namespace strew
