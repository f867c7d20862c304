// Points counted, or their weights reduced, by the cell of a grid. No cell is kept for every point.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/indexing.h"
#include "core/tensor.h"
#include "kernels/cells.h"
#include "kernels/overflow.h"

namespace strew {

// The cells of `count` points from `first`, as FindCells gives them.
void FindCellsOf(const Grid& grid, const Tensor& points, size_t first, size_t count,
                 uint32_t* cells);

// Int32 in the grid's `shape`.
Tensor CountPoints(const Grid& grid, const Shape& shape, const Tensor& points);

struct Weighed {
  Tensor values;  // In a dtype at least as wide as `result`. A mean is only summed.
  Tensor counts;  // Only `with_counts`.
};
Weighed WeighPoints(const Grid& grid, const Shape& shape, const Tensor& points,
                    const Tensor& weights, Reduce reduce, DType result, bool with_counts,
                    OverflowWatch* watch);

}  // namespace strew
