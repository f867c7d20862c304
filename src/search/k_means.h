// Lloyd's k-means, fed with a new sample of rows in each round.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/array.h"
#include "core/tensor.h"
#include "search/centroids.h"

namespace strew {

class KMeans {
 public:
  // Starts from the float32 rows of `seeds`.
  KMeans(const Tensor& seeds, Metric metric);

  const Centroids& centroids() const { return centroids_; }

  // Counts each of the vectors towards its nearest centroid.
  void Take(const float* vectors, size_t count);

  // Moves each centroid to the mean of its vectors. With `balances`, centroids that got very few
  // go to share the lists that got very many. The vectors count for `memory` of their weight in
  // the next round, which makes a small sample go further.
  void EndRound(bool balances, double memory);

  // After the last round, puts the centroids in a chain in which each is followed by the nearest of
  // those that are left. The lists that a query reads then lie close together in a file, so fewer
  // requests fetch them. This adds up to `links` to the chain, and says whether it is complete.
  bool ExtendChain(size_t links);

 private:
  void Balance(float* means);

  Centroids centroids_;
  Metric metric_;
  size_t width_;
  Tensor totals_;   // float64 [lists, width]
  Tensor members_;  // The last vector that each centroid got.
  Array<double> weights_;
  size_t chained_ = 1;
};

}  // namespace strew
