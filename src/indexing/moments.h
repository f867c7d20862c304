// The count, mean and variance of each segment, from one pass over the values. Up to two more,
// on the deviations from those means, follow only if the last has not been accurate enough.
#pragma once

#include "core/tensor.h"
#include "indexing/rows.h"

namespace strew {

struct Moments {
  Tensor counts;     // uint32, with one for each segment.
  Tensor means;      // float64, with a row for each segment, like the next.
  Tensor variances;  // NaN where the count is 0, or is no more than the correction.
};

// `ids` reads the segment of each row of `values`. The variances have at least the precision of
// `result`. The means are added up as those of a narrow scatter are, and so have the same bits.
Moments MomentsOf(const Tensor& values, RowStream& ids, double correction, DType result);

}  // namespace strew
