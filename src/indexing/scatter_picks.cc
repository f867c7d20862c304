#include "indexing/scatter_picks.h"

#include <algorithm>

#include "core/threads.h"
#include "kernels/fetch.h"

namespace strew {

RowScatter Describe(const ScatterJob& job, const Tensor& target) {
  const Addressing& addressing = job.addressing;
  return {.out = target.data(),
          .source = job.source.data(),
          .to = job.to->data,
          .from = job.from != nullptr ? job.from->data : nullptr,
          .weights = job.weights != nullptr ? job.weights->data() : nullptr,
          .count = addressing.picks,
          .width = addressing.width,
          .row_bytes = RowBytes(job, target),
          .source_row_bytes = RowBytes(job, job.source),
          .first_row = 0,
          .row_count = static_cast<uint32_t>(addressing.rows),
          .planes = addressing.planes,
          .plane_bytes = addressing.rows * RowBytes(job, target)};
}

void RunSplit(ScatterKernel kernel, const RowScatter& whole, size_t batches) {
  const size_t source_plane_bytes = whole.count * whole.source_row_bytes;
  const auto run_planes = [&](size_t begin, size_t end) {
    while (begin < end) {
      RowScatter part = whole;
      part.out += begin * whole.plane_bytes;
      part.source += begin * source_plane_bytes;
      part.to += begin / whole.planes * whole.count;
      part.planes = std::min(end - begin, whole.planes - begin % whole.planes);
      kernel(part);
      begin += part.planes;
    }
  };
  const auto run_rows = [&](size_t begin, size_t end) {
    RowScatter part = whole;
    part.first_row = static_cast<uint32_t>(begin);
    part.row_count = static_cast<uint32_t>(end - begin);
    kernel(part);
  };
  const uint64_t bytes = uint64_t{whole.count} * whole.row_bytes;
  if (batches * whole.planes == 1 && whole.row_bytes >= tuning::kLeastRowBytesToSplit &&
      IsWorthSplitting(bytes)) {
    ParallelFor(whole.row_count, bytes, run_rows, 1);
  } else {
    ParallelFor(batches * whole.planes, bytes, run_planes);
  }
}

void RunPicks(ScatterKernel kernel, const ScatterJob& job, const Tensor& target, RowScatter part) {
  const size_t planes = job.addressing.batches * part.planes;
  const bool may_fetch =
      planes == 1 && (ThreadCount() == 1 || part.row_bytes < tuning::kLeastRowBytesToSplit);
  const bool fetches_sources = job.from != nullptr && !job.from->has_skips &&
                               part.source_row_bytes >= 64 && IsFar(job.source.bytes());
  const bool fetches_targets = !job.to->has_skips && target.bytes() > tuning::kFarTargetBytes;
  if (!may_fetch || !(fetches_sources || fetches_targets)) {
    return RunSplit(kernel, part, job.addressing.batches);
  }
  for (size_t left = part.count; left > 0; left -= part.count) {
    part.count = std::min(left, RowsToFetch(part.row_bytes));
    if (fetches_sources) FetchRows(part.source, part.from, part.count, part.source_row_bytes);
    if (fetches_targets) FetchRows(part.out, part.to, part.count, part.row_bytes);
    kernel(part);
    part.to += part.count;
    if (part.from != nullptr) {
      part.from += part.count;
    } else {
      part.source += part.count * part.source_row_bytes;
    }
    if (part.weights != nullptr) part.weights += part.count * SizeOf(target.dtype);
  }
}

}  // namespace strew
