// How a vector index turns vectors into the columns of its ListStore, and reads them back.
//
// Under a cosine, every row is stored at length 1, so that a search needs only dot products.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/indexing.h"
#include "core/tensor.h"
#include "indexing/row_filter.h"
#include "kernels/coded_rows.h"
#include "search/list_store.h"
#include "search/ranking.h"

namespace strew {

class RowCodec {
 public:
  RowCodec(size_t width, Metric metric, int bits);

  size_t width() const { return width_; }
  Metric metric() const { return metric_; }
  ListStore::Layout layout() const;

  // Whether the vector is finite, and small enough to be stored.
  bool Fits(const float* vector) const;
  void Encode(const float* vector, const ListStore& store, size_t slot) const noexcept;
  void Decode(const ListStore& store, size_t slot, float* vector) const noexcept;
  // Whether the slot holds what Encode could have written.
  bool IsSound(const ListStore& store, size_t slot) const noexcept;

  // A copy of `count` vectors to search with. One that can match nothing becomes NaN.
  Tensor Queries(const float* vectors, size_t count) const;
  Ranking Scan(const ListStore& store, const Tensor& queries, const RowFilter& filter,
               size_t k) const;

 private:
  CodedRows CodesOf(const ListStore& store) const;

  size_t width_;
  Metric metric_;
  Coding coding_;
  DType dtype_;
  Buffer scratch_;  // One vector.
};

}  // namespace strew
