// Power series, for functions whose Highway versions are missing or take too much code.
#pragma once

#include <array>
#include <cstddef>

#include "kernels/simd.h"

namespace strew {

// The sum of terms[k] * x^k. The even and odd terms are evaluated separately, which halves the
// chain of dependent operations.
template <class D, class T, size_t kCount>
HWY_INLINE hn::Vec<D> Polynomial(D d, hn::Vec<D> x, const std::array<T, kCount>& terms) {
  static_assert(kCount % 2 == 0);
  const auto square = hn::Mul(x, x);
  auto even = hn::Set(d, terms[kCount - 2]);
  auto odd = hn::Set(d, terms[kCount - 1]);
  for (const T* pair = &terms[kCount - 2]; pair != terms.data(); pair -= 2) {
    even = hn::Add(hn::Mul(even, square), hn::Set(d, pair[-2]));
    odd = hn::Add(hn::Mul(odd, square), hn::Set(d, pair[-1]));
  }
  return hn::Add(even, hn::Mul(odd, x));
}

// 2/3, 2/5, 2/7 and so on.
template <class T, size_t kCount>
inline constexpr auto kLogTerms = [] {
  std::array<T, kCount> terms{};
  for (size_t k = 0; k < kCount; ++k) terms[k] = T{2} / static_cast<T>(2 * k + 3);
  return terms;
}();

// log((1 + s) / (1 - s)) - 2 * s, from the first `kCount` terms of its series.
template <size_t kCount, class D>
HWY_INLINE hn::Vec<D> LogRemainder(D d, hn::Vec<D> s) {
  const auto square = hn::Mul(s, s);
  return hn::Mul(hn::Mul(s, square), Polynomial(d, square, kLogTerms<hn::TFromD<D>, kCount>));
}

}  // namespace strew
