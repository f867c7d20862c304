// Drives a scatter kernel over picks in their given order. It shares the work among threads,
// converts and prefetches rows a block at a time, and keeps the counts that means and long sums
// need. ScatterInOrder and ScatterStream are both built on it.
#pragma once

#include <cstddef>
#include <optional>

#include "indexing/load_rows.h"
#include "indexing/long_sums.h"
#include "indexing/scatter_job.h"
#include "kernels/scatter.h"

namespace strew {

// The job's first batch, as the pointers and sizes that the kernels take.
RowScatter KernelArgumentsOf(const ScatterJob& job, const Tensor& target);

// Gives each thread whole planes, or else its own range of the target's rows, so that no two
// threads write the same row. `run` gets each share, with the number of its first plane.
void SplitAmongThreads(const RowScatter& whole, size_t batches,
                       FunctionRef<void(const RowScatter& part, size_t plane)> run);

// The caller must first give the target's rows their starting values. Only the constructor
// allocates or fails, so the other methods may be called from any thread.
class PickRunner {
 public:
  // It keeps references to `job` and `target`. If the job has no `to` yet, the caller sets that to
  // the next block of picks before each Run.
  PickRunner(const ScatterJob& job, const Tensor& target, bool sums_in_blocks, bool counts_picks);

  // Reduces the picks that are now in the job's `to`. Their updates start at source row `first`.
  void Run(size_t first);
  // Adds in the finished blocks of long sums, and divides means by their counts.
  void Finish() const;

  // The number of picks that each row has had. It is kept only for a mean, or with `counts_picks`.
  const Buffer& counts() const { return counts_; }
  // Whether the picks were counted in blocks, and no row filled one.
  bool has_only_short_rows() const { return sums_ && !sums_->has_long_rows(); }

 private:
  struct Pass;
  void RunKernel(const RowScatter& picks) const;
  void RunPlane(const Pass& pass, const RowScatter& part, size_t plane);
  // The next block of `part`, from its pick `first` on, with its rows converted or prefetched.
  RowScatter PrepareBlock(const Pass& pass, const RowScatter& part, size_t plane,
                          size_t first) const;

  const ScatterJob& job_;
  const Tensor& target_;
  DType read_as_;
  ScatterKernel kernel_;
  int weight_bits_ = 0;  // The MagnitudeBits of the weights, if the job has a watch.
  bool loads_;           // Whether the source reaches the kernel through `loader_`.
  // For a sum in blocks: whether the kernel counts each row's picks, or each Run counts them first.
  bool counts_as_it_adds_ = false;
  bool counts_each_run_ = false;
  RowLoader loader_;
  Buffer counts_;
  std::optional<LongSums> sums_;
};

}  // namespace strew
