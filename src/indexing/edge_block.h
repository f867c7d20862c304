// Edges taken a cache-sized block at a time, for work that would otherwise hold every gathered row.
#pragma once

#include <cstddef>

#include "core/indexing.h"
#include "core/tensor.h"
#include "indexing/rows.h"

namespace strew {

// A run of edges, and the [edges, width] tensors that belong to it.
class EdgeBlock {
 public:
  EdgeBlock(size_t edges, size_t width) : edges_(edges), width_(width) {}

  // Moves to the next run; after the last it gives false and starts over.
  bool Next();

  // The run's part of `rows`, which has one for every edge, picked from `table`.
  Tensor Pick(const Tensor& table, const Rows& rows, DType dtype) const;
  // Reduces `values` into those rows of `table`.
  void Put(const Tensor& values, const Rows& rows, Reduce reduce, const Tensor& table) const;

  // The run's part of a list that has an element for every edge, as a column.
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
