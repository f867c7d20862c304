// Finds the two values that each quantile of each segment lies between. The picks are grouped by
// segment, and each group is sorted only as far as those ranks need.
#pragma once

#include "core/tensor.h"
#include "indexing/rows.h"

namespace strew {

// Each tensor has one entry for every segment, column and quantile, in that order.
struct QuantileNeighbours {
  // Flat int32 positions in the values. Both are kSkipped for an empty segment, and that of a NaN
  // for a segment that has one. Of equal values, the earlier counts as the lesser.
  Tensor below;
  Tensor above;
  Tensor fractions;  // How far the quantile lies from the one to the other, as float64.
};

// `ids` has the segment of each row of `values`. `q` is float64, from 0 to 1, in any order. The
// results get `shape`.
QuantileNeighbours FindQuantiles(const Tensor& values, RowStream& ids, const Tensor& q,
                                 const Shape& shape);

}  // namespace strew
