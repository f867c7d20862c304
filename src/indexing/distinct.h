// Finds the distinct rows of a matrix, for `unique`. It has three methods, and takes the first that
// applies: a table with an entry for every possible row, if the values span a small range; a hash
// table, while the distinct rows are few; and a sort.
#pragma once

#include <cstddef>

#include "core/tensor.h"

namespace strew {

// Two int32 vectors, with an entry for each distinct row, in the ascending order of those rows.
struct Distinct {
  Tensor firsts;  // The position at which it first occurs.
  Tensor counts;  // How often it occurs.
};

// Reads `x` as `inverse.size()` rows. For each of them, `inverse` gets the position of that row
// among the distinct ones.
Distinct FindDistinct(const Tensor& x, const Tensor& inverse);

}  // namespace strew
