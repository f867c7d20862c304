#include "kernels/wide_scores.h"

#include <algorithm>
#include <cmath>

#include "kernels/simd.h"

namespace strew {
namespace {

constexpr Full<double> kDoubles;
using Doubles = hn::Vec<Full<double>>;

// The sum of `term(a[i], b[i])`, where a term of two zeros is 0. It keeps four accumulators, so
// that the additions do not wait for each other.
template <class Term>
HWY_INLINE double SumOfTerms(const double* a, const double* b, size_t width, const Term& term) {
  const auto term_at = [&](size_t i) __attribute__((always_inline)) {
    return term(hn::LoadU(kDoubles, a + i), hn::LoadU(kDoubles, b + i));
  };
  const Doubles zero = hn::Zero(kDoubles);
  Doubles sums[] = {zero, zero, zero, zero};
  size_t i = 0;
  for (; i + 8 <= width; i += 8) {
#pragma clang loop unroll(full)
    for (size_t k = 0; k < 4; ++k) sums[k] += term_at(i + 2 * k);
  }
  for (; i < width; i += 2)
    sums[0] += hn::IfThenElseZero(FirstLanes(kDoubles, width - i), term_at(i));
  return hn::ReduceSum(kDoubles, (sums[0] + sums[1]) + (sums[2] + sums[3]));
}

HWY_NOINLINE double Dot(const double* a, const double* b, size_t width) {
  return SumOfTerms(a, b, width, [](Doubles x, Doubles y) { return x * y; });
}

HWY_NOINLINE double ScaledDot(const double* a, double a_scale, const double* b, double b_scale,
                              size_t width) {
  return SumOfTerms(a, b, width, [=](Doubles x, Doubles y) {
    return (x * hn::Set(kDoubles, a_scale)) * (y * hn::Set(kDoubles, b_scale));
  });
}

HWY_NOINLINE double SquaredDistance(const double* a, const double* b, double scale, size_t width) {
  return SumOfTerms(a, b, width, [=](Doubles x, Doubles y) {
    const Doubles difference = (x - y) * hn::Set(kDoubles, scale);
    return difference * difference;
  });
}

// What to multiply some values by, given the sum of their squares, so that the largest of those
// squares neither overflows nor underflows. A power of two changes no digits.
double ScaleFor(double square) {
  return square > 0x1p400 ? 0x1p-600 : square < 0x1p-400 ? 0x1p600 : 1;
}

double Distance(const double* a, const double* b, size_t width) {
  const double square = SquaredDistance(a, b, 1, width);
  const double scale = ScaleFor(square);
  return scale == 1 ? std::sqrt(square) : std::sqrt(SquaredDistance(a, b, scale, width)) / scale;
}

double Cosine(const double* a, const double* b, size_t width) {
  const double a_square = Dot(a, a, width);
  const double b_square = Dot(b, b, width);
  const double a_scale = ScaleFor(a_square);
  const double b_scale = ScaleFor(b_square);
  const bool is_scaled = a_scale != 1 || b_scale != 1;
  const double dot = is_scaled ? ScaledDot(a, a_scale, b, b_scale, width) : Dot(a, b, width);
  double lengths = std::sqrt(a_square * b_square);
  if (is_scaled) {
    const double a_scaled = ScaledDot(a, a_scale, a, a_scale, width);
    const double b_scaled = ScaledDot(b, b_scale, b, b_scale, width);
    // The product of these two may be out of range, but sqrt(x) * sqrt(x) is not always x.
    lengths = a_scaled == b_scaled ? a_scaled : std::sqrt(a_scaled) * std::sqrt(b_scaled);
  }
  return lengths == 0 ? dot : std::clamp(dot / lengths, -1.0, 1.0);
}

}  // namespace

double WideScore(Metric metric, const double* row, const double* query, size_t width) {
  if (metric == Metric::kL2) return -Distance(row, query, width);
  return metric == Metric::kCosine ? Cosine(row, query, width) : Dot(row, query, width);
}

}  // namespace strew
