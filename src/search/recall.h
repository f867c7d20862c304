// Measures what share of a query's exact top ten lies in the lists that it probes.
//
// The queries are rows of the index that k-means has not seen, and neither a row nor a copy of it
// counts as its neighbour. So they stand to the lists as a new query of the same kind does.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/array.h"
#include "core/tensor.h"
#include "search/centroids.h"
#include "search/list_store.h"
#include "search/row_codec.h"

namespace strew {

struct Calibration {
  size_t probes;
  double recall;
};

// The exact search for some of the queries, which is made a range of slots at a time.
class TrueNeighbours {
 public:
  static constexpr size_t kCount = 10;

  struct Neighbour {
    double id = -1;
    float score = 0;  // Greater is nearer.
  };

  // The queries are the rows with these ids. One that has been removed finds nothing.
  TrueNeighbours(const RowCodec& codec, const ListStore& store, const double* ids, size_t count);

  void Scan(const RowCodec& codec, const ListStore& store, size_t begin, size_t end);

  const Tensor& queries() const { return queries_; }
  // kCount of them, best first. Places that no row fills have the id -1.
  const Neighbour* Of(size_t query) const { return &best_[query * kCount]; }

 private:
  // A scan may find the query's own row too.
  static constexpr size_t kDepth = kCount + 1;

  // Merges the kDepth places of `ranking` from `first` on into the query's best.
  void Keep(size_t query, const RowCodec& codec, const ListStore& store, const Ranking& ranking,
            size_t first);

  const double* ids_;
  Tensor queries_;
  Array<Neighbour> best_;
};

class RecallTally {
 public:
  explicit RecallTally(size_t lists) : gains_(lists, 0), square_gains_(lists, 0) {}

  // Counts the queries' neighbours by the lists that their tags name.
  void Add(const TrueNeighbours& neighbours, const ListStore& store, const Centroids& centroids);

  // The fewest probes that give this recall, and the recall that they give.
  Calibration ProbesFor(double recall) const;

 private:
  double queries_ = 0;
  // What each further probe adds to the sum of the queries' recalls, and to the sum of their
  // squares.
  Array<double> gains_;
  Array<double> square_gains_;
};

}  // namespace strew
