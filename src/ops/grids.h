// The grid of a histogram, from either its `bins` and `range` or its `edges`.
//
// Edges of shape [e] serve every axis, and those of shape [d, e] have a row for each. If the axes
// have different numbers of edges, these follow each other in one list, and `bins` tells them
// apart.
#pragma once

#include "core/tensor.h"
#include "kernels/cells.h"
#include "ops/attrs.h"

namespace strew {

// Checks all that does not need the edges' values, and appends the grid's sizes to `shape`. Returns
// false if their number depends on a size that is not known yet. `edges` may be null.
bool PlanGrid(const Shape& points, const Attrs& attrs, const Tensor* edges, Shape& shape);

// The grid of a call that has been planned. It fails for edges that do not ascend.
class PlannedGrid : public Grid {
 public:
  PlannedGrid(const Shape& points, const Attrs& attrs, const Tensor* edges);

 private:
  Tensor edges_;  // As float64. The axes point into it.
};

}  // namespace strew
