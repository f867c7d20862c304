// Runs a scatter kernel over picks in their given order: on which threads, and in which blocks.
#pragma once

#include <cstddef>

#include "core/tensor.h"
#include "indexing/scatter_rows.h"
#include "kernels/scatter.h"

namespace strew {

inline size_t RowBytes(const ScatterJob& job, const Tensor& tensor) {
  return job.addressing.width * SizeOf(tensor.dtype);
}

// The job in the kernels' terms, for its only batch.
RowScatter Describe(const ScatterJob& job, const Tensor& target);

// Threads take whole planes or their own range of rows. Either way no two write the same row.
void RunSplit(ScatterKernel kernel, const RowScatter& whole, size_t batches);

// RunSplit, but where sources or targets lie far apart, a block of them is fetched at a time.
void RunPicks(ScatterKernel kernel, const ScatterJob& job, const Tensor& target, RowScatter part);

}  // namespace strew
