// Edges taken a cache-sized block at a time, for work that would otherwise hold every gathered row.
#pragma once

#include <cstddef>

#include "core/indexing.h"
#include "core/tensor.h"
#include "indexing/rows.h"

namespace strew {

// A run of edges, and the [edges, width] tensors of `dtype` that belong to it.
class EdgeBlock {
 public:
  EdgeBlock(const Addressing& sources, const Tensor& from, const Addressing& targets,
            const Tensor& to, Bounds bounds, DType dtype);

  // Moves to the next run; after the last it gives false and starts over.
  bool Next();

  Tensor Sources(const Tensor& table) const { return Pick(table, from_, sources_); }
  Tensor Targets(const Tensor& table) const { return Pick(table, to_, targets_); }
  void PutInSources(const Tensor& values, const Tensor& table) const {
    Put(values, from_, sources_, Reduce::kSum, table);
  }
  void PutInTargets(const Tensor& values, Reduce reduce, const Tensor& table) const {
    Put(values, to_, targets_, reduce, table);
  }

  // `values` times this run's part of `weights`, which has the block's dtype or no storage.
  Tensor Weighted(const Tensor& values, const Tensor& weights) const;

  // Writes the dot product of each edge's two rows to its place in `dots`.
  void StoreDots(const Tensor& a, const Tensor& b, const Tensor& dots) const;

 private:
  Rows Part(const Rows& all, Addressing& addressing) const;
  Tensor Pick(const Tensor& table, const Rows& rows, Addressing addressing) const;
  void Put(const Tensor& values, const Rows& rows, Addressing addressing, Reduce reduce,
           const Tensor& table) const;

  const Addressing& sources_;
  const Addressing& targets_;
  DType dtype_;
  Rows from_;
  Rows to_;
  size_t first_ = 0;
  size_t count_ = 0;
};

}  // namespace strew
