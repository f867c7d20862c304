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

namespace strew {

// The best rows for each query, as [queries, k]. A place that no row fills has kSkipped.
struct Ranking {
  Tensor values;
  Buffer rows;
};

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

// The k rows of `table` that pass the filter and are nearest to each query. For a cosine, the rows
// and the queries must have length 1.
Ranking RankRows(const Tensor& table, const CodedRows* coded, const Tensor& queries,
                 const RowFilter& filter, Metric metric, size_t k);

// Copies lists of numbers, of which list `i` begins at `starts[i]`. A single list is for all
// queries.
QueryLists ToQueryLists(const Array<uint32_t>& numbers, const Array<uint32_t>& starts);

}  // namespace strew
