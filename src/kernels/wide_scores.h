// Scores in float64, which hold at any finite magnitude. They serve tables that float32 cannot
// represent, and the rows of other tables whose float32 score overflowed or underflowed.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "core/indexing.h"

namespace strew {

// The dot product, the cosine or the negated distance. The cosine is 0 if either side is all zeros.
double WideScore(Metric metric, const double* row, const double* query, size_t width);

// Every score of such a row or query is NaN.
template <class T>
bool HasNaN(const T* values, size_t width) {
  return std::any_of(values, values + width, [](T value) { return std::isnan(value); });
}

}  // namespace strew
