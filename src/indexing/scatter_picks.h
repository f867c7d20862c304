// Runs a scatter kernel over picks in their given order: on which threads, and in which blocks.
#pragma once

#include <cstddef>

#include "indexing/load_rows.h"
#include "indexing/long_sums.h"
#include "indexing/scatter_job.h"
#include "kernels/scatter.h"

namespace strew {

// The job in the kernels' terms, for its first batch.
RowScatter Describe(const ScatterJob& job, const Tensor& target);

// Threads take whole planes or their own range of rows. Either way no two write the same row.
// `run` gets each part, with the number of its first plane.
void SplitAmongThreads(const RowScatter& whole, size_t batches,
                       FunctionRef<void(const RowScatter& part, size_t plane)> run);

class PickRunner {
 public:
  // `kernel` reads sources of `read_as`. All that may fail is done here.
  PickRunner(ScatterKernel kernel, DType read_as, const ScatterJob& job, const Tensor& target);

  // Runs the picks of the job's present `to`, of which the first is pick `first` of the source.
  // `sums` has their cuts, if there may be any.
  void Run(size_t first, const LongSums* sums) const;

 private:
  struct Pass;
  void RunPlane(const Pass& pass, const RowScatter& part, size_t plane) const;
  // The picks from `first` of `part` as a job of their own, with their rows in cache.
  RowScatter PrepareBlock(const Pass& pass, const RowScatter& part, size_t plane,
                          size_t first) const;

  ScatterKernel kernel_;
  DType read_as_;
  const ScatterJob& job_;
  const Tensor& target_;
  bool loads_;
  RowLoader loader_;
};

}  // namespace strew
