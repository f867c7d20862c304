// An inverted file: vectors under their owner's ids, in lists around centroids. A query scans only
// the lists whose centroids are nearest to it. A new index has one list, so its search is exact.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/tensor.h"
#include "search/centroids.h"
#include "search/list_store.h"
#include "search/row_codec.h"

namespace strew {

// Ids to search among, or to leave out. Any that the index lacks are ignored.
struct IdFilter {
  const Tensor* ids = nullptr;      // float64 [m], or null for no filter.
  const Tensor* offsets = nullptr;  // Where each query's ids start, or null if all share them.
};

struct IndexQuery {
  const float* vectors;
  size_t count;
  size_t k;
  size_t probes;
  IdFilter among;
  IdFilter exclude;
};

class VectorIndex {
 public:
  VectorIndex(size_t width, Metric metric, int bits);

  const RowCodec& codec() const { return codec_; }
  const Centroids& centroids() const { return centroids_; }
  ListStore& store() { return store_; }
  const ListStore& store() const { return store_; }

  // Adding takes three steps, so that the vectors can come a few at a time and yet a failure
  // changes nothing. Admit writes each vector's list, and gives `count`, or the position of the
  // first one that does not fit. Reserve makes room for the ids that are new. Put cannot fail.
  size_t Admit(const float* vectors, size_t count, uint32_t* lists) const;
  void Reserve(std::span<const double> ids);
  void Put(const double* ids, const float* vectors, const uint32_t* lists, size_t count) noexcept;

  // Gives how many of the ids were there.
  size_t Remove(std::span<const double> ids) noexcept;

  // Fills [count, k] of both, best first. A place that no row fills has the id -1.
  void Search(const IndexQuery& query, double* ids, float* values) const;

  // Takes new centroids. Each row moves to the list that its tag names.
  void Regroup(Centroids centroids);

 private:
  QueryLists SlotsOf(const IdFilter& filter, size_t queries) const;
  void CountPassing(const RowFilter& filter, size_t query, uint32_t* passing) const;
  QueryLists RunsToScan(const Tensor& queries, const RowFilter& filter, size_t probes,
                        size_t k) const;

  RowCodec codec_;
  Centroids centroids_;
  ListStore store_;
};

}  // namespace strew
