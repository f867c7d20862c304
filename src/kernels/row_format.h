// Row formats: how a kernel loads a stored row into float32 registers. Kernels are templates over a
// format, so they can read a table in place. A table of any other dtype is converted first, a few
// rows at a time, by RowLoader.
#pragma once

#include "kernels/coded_rows.h"
#include "kernels/simd.h"

namespace strew {

using Floats = hn::Vec<Full<float>>;
using Shorts = hn::Vec<Full<int16_t>>;

// Every float format has this interface. `Load` gives four values, each divided by kScale. That is
// a power of two, so sums round just as they would unscaled, and only the totals need to be scaled
// back. `WasExact` is false if any load so far met a value that the format cannot convert.
struct Float32Rows {
  using Stored = float;
  static constexpr float kScale = 1;

  HWY_INLINE Floats Load(const Stored* from) const { return hn::LoadU(Full<float>(), from); }
  bool WasExact() const { return true; }
};

// A fast float16 load. Shifting the bits into a float32's fields, without adjusting the exponent's
// bias, gives exactly the value divided by 2^112. That fails for infinities and NaN, so the
// greatest exponent is tracked to detect them.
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

// Loads 16 codes from an even `column` on, as two vectors of int16 or four of float32. The coding
// is chosen at run time, by a branch that is always predicted, so that each kernel is compiled only
// once.
class CodeRows {
 public:
  static constexpr size_t kColumns = 16;

  explicit CodeRows(Coding coding)
      : is_packed_(coding == Coding::kNibbles),
        own_bits_(hn::Set(Full<int16_t>(), coding == Coding::kInt8 ? -1
                                           : is_packed_            ? 15
                                                                   : 255)) {}

  HWY_INLINE void Load(const uint8_t* row, size_t column, Shorts* codes) const {
    const Full<int16_t> d;
    const auto widen = [d](const uint8_t* from) __attribute__((always_inline)) {
      return hn::PromoteTo(d,
                           hn::LoadU(hn::Full64<int8_t>(), reinterpret_cast<const int8_t*>(from)));
    };
    if (is_packed_) {
      const Shorts pairs = widen(row + column / 2);
      codes[0] = hn::InterleaveLower(d, pairs, hn::ShiftRight<4>(pairs));
      codes[1] = hn::InterleaveUpper(d, pairs, hn::ShiftRight<4>(pairs));
    } else {
      codes[0] = widen(row + column);
      codes[1] = widen(row + column + 8);
    }
    codes[0] = hn::And(codes[0], own_bits_);
    codes[1] = hn::And(codes[1], own_bits_);
  }

  HWY_INLINE void Load(const uint8_t* row, size_t column, Floats* codes) const {
    const Full<int32_t> d;
    Shorts halves[2];
    Load(row, column, halves);
#pragma clang loop unroll(full)
    for (size_t i = 0; i < 2; ++i) {
      codes[2 * i] = hn::ConvertTo(Full<float>(), hn::PromoteLowerTo(d, halves[i]));
      codes[2 * i + 1] = hn::ConvertTo(Full<float>(), hn::PromoteUpperTo(d, halves[i]));
    }
  }

 private:
  bool is_packed_;
  Shorts own_bits_;
};

}  // namespace strew
