// Conversions between vectors of float32 and of float16, whose bits are held as uint16_t.
#pragma once

#include "kernels/simd.h"

namespace strew {

// Converts float16 bits to float32, exactly. Subnormals go through an integer conversion, because
// multiplying a subnormal float is very slow on some processors.
struct FromHalf {
  template <class D, class V>
  HWY_INLINE hn::Vec<D> operator()(D df, V halves) const {
    const hn::RebindToSigned<D> di;
    const auto bits = hn::PromoteTo(di, halves);
    const auto magnitude = hn::And(bits, hn::Set(di, 0x7FFF));
    const auto sign = hn::ShiftLeft<16>(hn::Xor(bits, magnitude));
    // Adding 224 to the exponent maps float16's infinities and NaNs to float32's. Multiplying by
    // 2^-112 then corrects the finite values, and leaves those two as they are.
    const auto rebiased = hn::Add(hn::ShiftLeft<13>(magnitude), hn::Set(di, 224 << 23));
    const auto normal = hn::Mul(hn::BitCast(df, rebiased), hn::Set(df, 0x1p-112F));
    const auto subnormal = hn::Mul(hn::ConvertTo(df, magnitude), hn::Set(df, 0x1p-24F));
    const auto is_subnormal = hn::RebindMask(df, hn::Lt(magnitude, hn::Set(di, 0x400)));
    return hn::Or(hn::IfThenElse(is_subnormal, subnormal, normal), hn::BitCast(df, sign));
  }
};

// Converts float32 to float16 bits, rounding to nearest with ties to even.
struct ToHalf {
  template <class D, class V>
  HWY_INLINE hn::Vec<D> operator()(D halves, V x) const {
    const hn::DFromV<V> df;
    const hn::RebindToSigned<decltype(df)> di;
    const V magnitude = hn::Abs(x);
    const auto bits = hn::BitCast(di, magnitude);
    const auto is_odd = hn::And(hn::ShiftRight<13>(bits), hn::Set(di, 1));
    const auto rounded = hn::Add(hn::Add(bits, hn::Set(di, 0xFFF - (112 << 23))), is_odd);
    const auto normal = hn::Min(hn::ShiftRight<13>(rounded), hn::Set(di, 0x7C00));
    // Float32 values near 0.5 are 2^-24 apart, as float16 subnormals are. So adding 0.5 does the
    // rounding, and leaves the subnormal in the low bits.
    const V half = hn::Set(df, 0.5F);
    const auto subnormal =
        hn::Sub(hn::BitCast(di, hn::Add(magnitude, half)), hn::BitCast(di, half));
    auto result = hn::IfThenElse(hn::Lt(bits, hn::Set(di, 113 << 23)), subnormal, normal);
    result = hn::IfThenElse(hn::Gt(bits, hn::Set(di, 0x7F800000)), hn::Set(di, 0x7E00), result);
    const auto sign = hn::And(hn::ShiftRight<16>(hn::BitCast(di, x)), hn::Set(di, 0x8000));
    return hn::DemoteTo(halves, hn::Or(result, sign));
  }
};

}  // namespace strew
