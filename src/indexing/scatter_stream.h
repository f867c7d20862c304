// ScatterPath::kStreamed: a scatter whose picks arrive a block at a time and are never all in
// memory. They come from a long index tensor, or from a region, which computes the updates too.
#pragma once

#include "indexing/scatter_job.h"
#include "indexing/scatter_picks.h"

namespace strew {

class ScatterStream {
 public:
  // The job must have a single table, and no `from`.
  ScatterStream(const ScatterJob& job, const Tensor& target);
  ScatterStream(const ScatterStream&) = delete;
  ScatterStream& operator=(const ScatterStream&) = delete;

  // Scatters the next picks, whose updates start at row `first` of the job's source. It neither
  // allocates nor fails, so any thread may call it.
  void Add(const Rows& rows, size_t first = 0);
  // Completes the target, after the last picks.
  void Finish();

 private:
  ScatterJob job_;
  Tensor target_;
  bool resets_;          // NeedsReset of the job.
  Tensor accumulators_;  // The running totals, which may be the target itself.
  PickRunner runner_;
};

}  // namespace strew
