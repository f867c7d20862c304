// Some gradients need several element-wise steps on the gathered row of every edge. EdgeBlock goes
// through the edges a cache-sized block at a time, so that those rows are never all in memory.
#pragma once

#include <cstddef>

#include "core/indexing.h"
#include "core/tensor.h"
#include "indexing/rows.h"

namespace strew {

// A cursor over the edges. Its methods take lists that cover all the edges, and work on the part
// for the current block. The values of a block are tensors of shape [edges in the block, width].
class EdgeBlock {
 public:
  EdgeBlock(size_t edges, size_t width) : edges_(edges), width_(width) {}

  // Moves to the next block, or to the first. After the last it returns false, and can start again.
  bool Next();

  // Gathers the row of `table` that `rows` gives for each edge, as `dtype`.
  Tensor Pick(const Tensor& table, const Rows& rows, DType dtype) const;
  // The inverse of Pick: reduces `values` into those rows of `table`.
  void Put(const Tensor& values, const Rows& rows, Reduce reduce, const Tensor& table) const;

  // Each edge's element of `list`, as a column that broadcasts against the block's values.
  Tensor ColumnOf(const Tensor& list) const;
  // Writes the dot product of each edge's two rows to its place in `dots`, or 0 if `rows` skips it.
  // `a` is a cotangent.
  void StoreDots(const Tensor& a, const Tensor& b, const Rows& rows, const Tensor& dots) const;

 private:
  Rows Part(const Rows& all) const;
  Addressing Into(const Tensor& table) const;

  size_t edges_;
  size_t width_;
  size_t first_ = 0;
  size_t count_ = 0;
};

}  // namespace strew
