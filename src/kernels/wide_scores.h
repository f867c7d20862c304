// Scores in float64, which hold at any finite magnitude. They serve tables that float32 cannot
// represent, and the rows of other tables whose float32 score overflowed or underflowed.
#pragma once

#include <cstddef>

#include "core/indexing.h"

namespace strew {

// The dot product, the cosine or the negated distance. The cosine is 0 if either side is all zeros.
double WideScore(Metric metric, const double* row, const double* query, size_t width);

}  // namespace strew
