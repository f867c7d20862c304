// Runs a scatter kernel over picks in their given order: on which threads, and in which blocks.
#pragma once

#include <cstddef>
#include <optional>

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

// Whether the job's rows have to be counted, for the blocks of kernels/totals.h.
bool CountsTerms(const ScatterJob& job, const Tensor& target);

// Reduces a job's picks into a target that is ready for them. Only the constructor allocates or
// fails, so any thread may do the rest.
class PickRunner {
 public:
  // The job has `terms`. If it has no `to` yet, its picks come a part at a time.
  PickRunner(const ScatterJob& job, const Tensor& target, bool counts_terms, bool counts_picks);

  // Runs the picks of the job's present `to`, of which the first is pick `first` of the source.
  void Run(size_t first);
  // Completes long sums and means.
  void Finish() const;

  // How many picks each row has had, if it `counts_picks` or is a mean.
  const Buffer& counts() const { return counts_; }
  bool has_only_short_rows() const { return sums_ && !sums_->has_long_rows(); }

 private:
  struct Pass;
  void RunKernel(const RowScatter& picks) const;
  void RunPlane(const Pass& pass, const RowScatter& part, size_t plane);
  // The picks from `first` of `part` as a job of their own, with their rows in cache.
  RowScatter PrepareBlock(const Pass& pass, const RowScatter& part, size_t plane,
                          size_t first) const;

  const ScatterJob& job_;
  const Tensor& target_;
  DType read_as_;
  ScatterKernel kernel_;
  int weight_bits_ = 0;  // Only for a job with a watch.
  bool loads_;
  bool counts_as_it_adds_ = false;
  bool cuts_each_part_ = false;
  RowLoader loader_;
  Buffer counts_;
  std::optional<LongSums> sums_;
};

}  // namespace strew
