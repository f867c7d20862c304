// Counts points, or reduces their weights, by the cell of a grid that each lies in. Points are
// taken a batch at a time, so memory depends on the size of the grid and not on the number of
// points.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/indexing.h"
#include "core/tensor.h"
#include "kernels/cells.h"
#include "kernels/overflow.h"

namespace strew {

struct MaskedPoints {
  const Tensor& coordinates;
  const uint8_t* mask;  // If not null, a point where it is 0 lies in no cell.
};

// FindCells on several threads, for the `count` points that start at point `first`.
void FindCellsOf(const Grid& grid, const MaskedPoints& points, size_t first, size_t count,
                 uint32_t* cells);

// The number of points in each cell, as an int32 tensor of the grid's `shape`.
Tensor CountPoints(const Grid& grid, const Shape& shape, const MaskedPoints& points);

struct Weighed {
  Tensor values;  // At least as wide as `result`. For a mean, the caller still has to divide.
  Tensor counts;  // The number of points in each cell, if `with_counts`.
};
// `result` is the dtype that the caller will give. `watch` may be null, and is that of ScatterJob.
Weighed WeighPoints(const Grid& grid, const Shape& shape, const MaskedPoints& points,
                    const Tensor& weights, Reduce reduce, DType result, bool with_counts,
                    OverflowWatch* watch);

}  // namespace strew
