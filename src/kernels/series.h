// Power series, for the functions that Highway has no small form of.
#pragma once

#include <array>
#include <cstddef>

#include "kernels/simd.h"

namespace strew {

// The sum of terms[k] * x^k.
template <class D, class T, size_t kCount>
HWY_INLINE hn::Vec<D> Polynomial(D d, hn::Vec<D> x, const std::array<T, kCount>& terms) {
  auto total = hn::Set(d, terms[kCount - 1]);
  for (size_t k = kCount - 1; k-- > 0;) total = hn::Add(hn::Mul(total, x), hn::Set(d, terms[k]));
  return total;
}

// 2/3, 2/5, 2/7 and so on.
template <class T, size_t kCount>
inline constexpr auto kLogTerms = [] {
  std::array<T, kCount> terms{};
  for (size_t k = 0; k < kCount; ++k) terms[k] = T{2} / static_cast<T>(2 * k + 3);
  return terms;
}();

// What log((1 + s) / (1 - s)) has beyond 2 * s, to `kCount` terms.
template <size_t kCount, class D>
HWY_INLINE hn::Vec<D> LogRemainder(D d, hn::Vec<D> s) {
  const auto square = hn::Mul(s, s);
  return hn::Mul(hn::Mul(s, square), Polynomial(d, square, kLogTerms<hn::TFromD<D>, kCount>));
}

}  // namespace strew
