// Runs a scatter kernel over picks in their given order: on which threads, and in which blocks.
#pragma once

#include <cstddef>

#include "core/tensor.h"
#include "kernels/scatter.h"
#include "ops/scatter_rows.h"

namespace strew {

// Threads that split a table by rows each take some of the source's rows. With shorter ones the
// prefetcher brings every thread the whole source, and two threads are slower than one.
inline constexpr size_t kLeastRowBytesToSplit = 1024;

inline size_t RowBytes(const ScatterJob& job, const Tensor& tensor) {
  return job.addressing.width * SizeOf(tensor.dtype);
}

// The job in the kernels' terms, for its only batch.
RowScatter Describe(const ScatterJob& job, const Tensor& target);

// Threads take whole planes or their own range of rows. Either way no two write the same row.
void RunDirect(ScatterKernel kernel, const RowScatter& whole, size_t batches);

// RunDirect, but where sources or targets lie far apart, a block of them is fetched at a time.
void RunPicks(ScatterKernel kernel, const ScatterJob& job, const Tensor& target, RowScatter part);

}  // namespace strew
