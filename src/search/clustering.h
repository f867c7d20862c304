// Groups an index's rows into new lists, in short steps, so that the caller can yield between them.
//
// Each stage sweeps the slots from first to last: k-means takes a sample in each of its rounds,
// then every row is tagged with its new list, and then the recall is measured. Until Finish the
// index is as it was, and it may be searched and changed between steps. A change can make a sweep
// miss a row or meet it twice, which does a sample no harm. Finish tags any row that was missed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/shared.h"
#include "search/k_means.h"
#include "search/recall.h"
#include "search/vector_index.h"

namespace strew {

class Clustering {
 public:
  // `lists` is at least 1, and at most the number of rows if there are any.
  Clustering(VectorIndex& index, size_t lists, uint64_t seed);
  Clustering(const Clustering&) = delete;
  Clustering& operator=(const Clustering&) = delete;
  ~Clustering();

  // Works for some milliseconds. Gives the share of the work that is done, which is 1 at the end.
  double Step();

  // Moves the rows to their new lists, and gives the probes for this recall.
  Calibration Finish(double recall);

 private:
  // Chooses the rows to measure with, and gives the rows that k-means starts from.
  Tensor DrawRows(size_t lists);
  // Gives the slots that k-means must not see: the rows to measure with, and their copies.
  Array<uint32_t> HoldOutCopies();
  double SampleShare(size_t round) const;
  // The multiplications of a whole sweep.
  double WorkOf(size_t sweep) const;
  // These take the next part of their sweep.
  void TrainOrTag();
  void Measure();

  VectorIndex& index_;
  uint64_t seed_;
  size_t rows_;
  size_t lists_;
  Array<double> held_out_;
  KMeans k_means_;
  RecallTally tally_;
  Shared<TrueNeighbours> neighbours_;
  size_t sweep_ = 0;
  size_t slot_ = 0;
  bool is_chained_ = false;
  double progress_ = 0;
};

}  // namespace strew
