#include "kernels/cotangent.h"

#include <algorithm>
#include <cmath>

#include "kernels/map_loop.h"
#include "kernels/totals.h"

namespace strew {
namespace {

struct GradProduct {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V cotangent, V x) const {
    return hn::IfThenElseZero(hn::Ne(cotangent, hn::Zero(d)), hn::Mul(cotangent, x));
  }
};

struct GradQuotient {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V cotangent, V x) const {
    return hn::IfThenElseZero(hn::Ne(cotangent, hn::Zero(d)), hn::Div(cotangent, x));
  }
};

// Infinities and NaNs are the floats that have every bit of `exponent` set.
template <class Bits>
bool AreFiniteBits(const void* values, size_t count, Bits exponent) {
  const Full<Bits> d;
  const auto mask = hn::Set(d, exponent);
  const auto* at = static_cast<const Bits*>(values);
  const auto is_special = [&](size_t ahead) __attribute__((always_inline)) {
    return hn::Eq(hn::And(hn::LoadU(d, at + ahead), mask), mask);
  };
  auto found = hn::MaskFalse(d);
  for (; count >= 2 * kLanes<Bits>; count -= 2 * kLanes<Bits>, at += 2 * kLanes<Bits>)
    found = hn::Or(found, hn::Or(is_special(0), is_special(kLanes<Bits>)));
  // The last few are read one by one, since another thread may be writing what follows them.
  return hn::AllFalse(d, found) &&
         std::none_of(at, at + count, [=](Bits x) { return (x & exponent) == exponent; });
}

template <class T>
T GradDot(const T* cotangent, const T* x, size_t width) {
  const Full<T> d;
  double total = 0;
  for (size_t i = 0; i < width;) {
    auto sums = hn::Zero(d);
    for (const size_t end = std::min(width, i + kTermsPerBlock); i < end; i += kLanes<T>) {
      const auto terms = GradProduct{}(d, hn::LoadU(d, cotangent + i), hn::LoadU(d, x + i));
      sums += hn::IfThenElseZero(FirstLanes(d, end - i), terms);
    }
    total += hn::ReduceSum(d, sums);
  }
  return static_cast<T>(total);
}

// The plain kernel is faster, and can only be wrong where it gives NaN. Those dots are redone.
template <class T, DType kDType>
void GradDots(const RowDots& dots) {
  DotKernelFor(kDType)(dots);
  auto* const out = reinterpret_cast<T*>(dots.out);
  const size_t count = dots.count * dots.heads;
  if (HWY_LIKELY(AreFinite(out, kDType, count))) return;
  for (size_t i = 0; i < count; ++i) {
    const auto row_of = [&](const uint8_t* table, const uint32_t* rows) {
      const size_t row = rows[i / dots.heads] * dots.heads + i % dots.heads;
      return reinterpret_cast<const T*>(table) + row * dots.width;
    };
    if (std::isnan(out[i]))
      out[i] = GradDot(row_of(dots.a, dots.a_rows), row_of(dots.b, dots.b_rows), dots.width);
  }
}

template <class Function>
MapKernel KernelOf(DType dtype) {
  return dtype == DType::kFloat32 ? MapLoop<kUnrollFor<float>, Function, float, float, float>
                                  : MapLoop<1, Function, double, double, double>;
}

}  // namespace

MapKernel GradProductKernel(DType dtype) { return KernelOf<GradProduct>(dtype); }

MapKernel GradQuotientKernel(DType dtype) { return KernelOf<GradQuotient>(dtype); }

DotKernel GradDotKernel(DType dtype) {
  if (!IsFloat(dtype)) return DotKernelFor(dtype);
  return dtype == DType::kFloat32 ? GradDots<float, DType::kFloat32>
                                  : GradDots<double, DType::kFloat64>;
}

bool AreFinite(const void* values, DType dtype, size_t count) {
  if (dtype == DType::kFloat32) return AreFiniteBits<uint32_t>(values, count, 0x7F800000);
  if (dtype == DType::kFloat16) return AreFiniteBits<uint16_t>(values, count, 0x7C00);
  return dtype != DType::kFloat64 || AreFiniteBits<uint64_t>(values, count, uint64_t{0x7FF} << 52);
}

}  // namespace strew
