// The centres of an index's lists. They decide which list a row joins, and which a query reads.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/array.h"
#include "core/indexing.h"
#include "core/tensor.h"

namespace strew {

// What a query asks of the lists.
struct Probing {
  size_t probes;
  size_t k;
  const uint32_t* sizes;    // The rows of each list.
  const uint32_t* passing;  // How many of those pass the query's filter.
};

class Centroids {
 public:
  // `values` is float32 [lists, width], with at least one list. For a cosine they have length 1.
  Centroids(const Tensor& values, Metric metric);

  const Tensor& values() const { return values_; }
  size_t count() const { return count_; }

  // Writes the list of each of `count` finite vectors: that of the centroid at the least distance.
  void Assign(const float* vectors, size_t count, uint32_t* lists) const;

  // The `depth` most promising lists for each query, best first: uint32 [queries, depth].
  Buffer Rank(const Tensor& queries, size_t depth) const;

  // Appends the lists that a query should read, best first. Those are its first `probes`, which
  // `ranked` has. If they hold fewer than k rows that pass, or if a filter has left out many of
  // their rows, the next lists make up for it. Lists in which no row passes are left out.
  void Choose(const float* query, const uint32_t* ranked, const Probing& probing,
              Array<uint32_t>& lists) const;

 private:
  Tensor Copy(const float* vectors, size_t count) const;

  Tensor values_;
  Metric metric_;
  size_t count_;
  size_t width_;
  Buffer centre_;
  Buffer panels_;
};

}  // namespace strew
