// The distinct rows of a matrix.
#pragma once

#include <cstddef>

#include "core/tensor.h"

namespace strew {

// Vectors of int32, in the ascending order of the distinct rows.
struct Distinct {
  Tensor firsts;  // The first row that equals each.
  Tensor counts;
};

// Takes `x` as `inverse.size()` rows, and gives `inverse` the number of each among the distinct
// ones.
Distinct FindDistinct(const Tensor& x, const Tensor& inverse);

}  // namespace strew
