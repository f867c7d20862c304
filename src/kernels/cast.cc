// Conversions between dtypes. To keep the code small, only some thirty of the 144 pairs have a
// kernel. The others chain up to three kernels, by way of int32 or float32.
#include "kernels/cast.h"

#include <algorithm>
#include <limits>

#include "core/buffer.h"
#include "kernels/copy.h"
#include "kernels/half.h"
#include "kernels/map_loop.h"

namespace strew {
namespace {

using enum DType;

// Keeps the value where it fits, and saturates where it does not.
struct Convert {
  template <class D, class V>
  HWY_INLINE hn::Vec<D> operator()(D d, V x) const {
    using From = hn::TFromV<V>;
    using To = hn::TFromD<D>;
    // Wasm's instruction from float32 to a 32-bit integer already turns NaN into 0.
    constexpr bool kHandlesNaN = HWY_ARCH_WASM && sizeof(From) == 4 && sizeof(To) == 4;
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !kHandlesNaN) {
      x = hn::IfThenZeroElse(hn::IsNaN(x), x);
    }
    if constexpr (sizeof(To) > sizeof(From)) return hn::PromoteTo(d, x);
    if constexpr (sizeof(To) < sizeof(From)) return hn::DemoteTo(d, x);
    if constexpr (sizeof(To) == sizeof(From)) return hn::ConvertTo(d, x);
  }
};

struct Wrap {
  template <class D, class V>
  HWY_INLINE hn::Vec<D> operator()(D d, V x) const {
    return hn::TruncateTo(d, x);
  }
};

struct NonZero {
  template <class D, class V>
  HWY_INLINE hn::Vec<D> operator()(D bools, V x) const {
    const hn::DFromV<V> d;
    return BoolsFromMask(bools, d, hn::Not(hn::Eq(x, hn::Zero(d))));
  }
};

// Converts float64 to float32 by "rounding to odd": it truncates, and sets the last bit if anything
// was cut off. Rounding that result to float16 then equals rounding the float64 directly.
struct ToOddFloat {
  template <class D, class V>
  HWY_INLINE hn::Vec<D> operator()(D d, V x) const {
    const hn::DFromV<V> wide;
    const hn::RebindToUnsigned<decltype(wide)> du;
    const auto lost = hn::Set(du, (uint64_t{1} << 29) - 1);
    const auto bits = hn::BitCast(du, x);
    const auto marked = hn::AndNot(lost, hn::Or(bits, hn::Add(hn::And(bits, lost), lost)));
    return hn::DemoteTo(d, hn::BitCast(wide, marked));
  }
};

template <class From, class To, class Function = Convert>
constexpr MapKernel kCast = MapLoop<1, Function, To, From>;

// Masks, pixels and narrow columns all pass through int32, so that loop is unrolled.
template <class From>
constexpr MapKernel kWiden = MapLoop<4, Convert, int32_t, From>;

// One link in a chain of conversions. If `kernel` is null, the bits are only reinterpreted.
struct Hop {
  MapKernel kernel;
  DType result;
};

template <class Float>
Hop IntegerToFloat(DType from, DType to) {
  if (from == kInt32) return {MapLoop<kUnrollFor<Float>, Convert, Float, int32_t>, to};
  if (from == kUint32) return {kCast<uint32_t, Float>, to};
  return {from == kInt64 ? kCast<int64_t, Float> : kCast<uint64_t, Float>, to};
}

Hop FromFloat(DType from, DType to) {
  if (from == kFloat32) {
    if (to == kFloat16) return {kCast<float, uint16_t, ToHalf>, to};
    if (to == kUint32) return {kCast<float, uint32_t>, to};
    return SizeOf(to) == 8 ? Hop{kCast<float, double>, kFloat64}
                           : Hop{MapLoop<4, Convert, int32_t, float>, kInt32};
  }
  if (to == kFloat16) return {kCast<double, float, ToOddFloat>, kFloat32};
  if (to == kFloat32) return {kCast<double, float>, to};
  if (to == kUint64) return {kCast<double, uint64_t>, to};
  if (to == kInt64) return {kCast<double, int64_t>, to};
  return to == kUint32 ? Hop{kCast<double, uint32_t>, to} : Hop{kCast<double, int32_t>, kInt32};
}

Hop NextHop(DType from, DType to, bool saturates) {
  const size_t from_size = SizeOf(from);
  const size_t to_size = SizeOf(to);
  if (from == kFloat16) return {kCast<uint16_t, float, FromHalf>, kFloat32};
  if (to == kBool) {
    return {WithLane<false>(from, []<class T>(T /*lane*/) { return kCast<T, uint8_t, NonZero>; }),
            to};
  }
  if (IsFloat(from)) return FromFloat(from, to);
  if (!IsFloat(to) && from_size == to_size) return {nullptr, to};
  if (from_size == 1) return {from == kInt8 ? kWiden<int8_t> : kWiden<uint8_t>, kInt32};
  if (from_size == 2) return {from == kInt16 ? kWiden<int16_t> : kWiden<uint16_t>, kInt32};
  if (to == kFloat64) return IntegerToFloat<double>(from, to);
  if (IsFloat(to)) return IntegerToFloat<float>(from, kFloat32);
  if (from_size == 8) return {kCast<uint64_t, uint32_t, Wrap>, kInt32};
  if (to_size == 8)
    return {from == kInt32 ? kCast<int32_t, int64_t> : kCast<uint32_t, uint64_t>, to};
  if (!saturates) {
    return {to_size == 1 ? kCast<uint32_t, uint8_t, Wrap> : kCast<uint32_t, uint16_t, Wrap>, to};
  }
  if (to_size == 1) return {to == kInt8 ? kCast<int32_t, int8_t> : kCast<int32_t, uint8_t>, to};
  return {to == kInt16 ? kCast<int32_t, int16_t> : kCast<int32_t, uint16_t>, to};
}

}  // namespace

void CastElements(const void* source, DType from, void* out, DType to, size_t count) {
  constexpr size_t kMostHops = 3;
  MapKernel kernels[kMostHops] = {};
  size_t hops = 0;
  for (DType at = from; at != to;) {
    const Hop hop = NextHop(at, to, IsFloat(from));
    if (hop.kernel != nullptr) kernels[hops++] = hop.kernel;
    at = hop.result;
  }
  if (hops == 0) return CopyBytes(out, source, count * SizeOf(to));

  constexpr size_t kBlock = 1024;
  alignas(16) uint8_t buffers[kMostHops - 1][kBlock * sizeof(double) + kReadSlack];
  for (size_t done = 0; done < count;) {
    const size_t block = std::min(kBlock, count - done);
    MapSource input{static_cast<const uint8_t*>(source) + done * SizeOf(from), 1};
    for (size_t hop = 0; hop < hops; ++hop) {
      uint8_t* result =
          hop + 1 < hops ? buffers[hop] : static_cast<uint8_t*>(out) + done * SizeOf(to);
      kernels[hop](result, &input, block);
      input.data = result;
    }
    done += block;
  }
}

}  // namespace strew
