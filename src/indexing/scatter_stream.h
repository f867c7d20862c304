// A scatter whose picks and updates arrive a part at a time, and are never held in full.
#pragma once

#include "indexing/scatter_job.h"
#include "indexing/scatter_picks.h"

namespace strew {

class ScatterStream {
 public:
  // The job has one table and no `from`.
  ScatterStream(const ScatterJob& job, const Tensor& target);
  ScatterStream(const ScatterStream&) = delete;
  ScatterStream& operator=(const ScatterStream&) = delete;

  // Whether it would keep something for each row of the table, beside the target.
  static bool KeepsTotals(const ScatterJob& job, const Tensor& target);

  // Their updates start at row `first` of the source. It cannot fail, so any thread may call it.
  void Add(const Rows& rows, size_t first = 0);
  void Finish();

 private:
  ScatterJob job_;
  Tensor target_;
  Tensor totals_;
  PickRunner runner_;
};

}  // namespace strew
