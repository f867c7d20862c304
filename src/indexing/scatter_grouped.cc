#include "indexing/scatter_grouped.h"

#include <algorithm>
#include <atomic>

#include "core/threads.h"
#include "kernels/grouped.h"

namespace strew {

bool ScatterGrouped(const ScatterJob& job, const Tensor& target) {
  const size_t heads = job.CountHeads();
  const Groups groups = GroupsOf(*job.to, job.addressing.rows);
  if (groups.count == 0) return false;
  const Buffer sources = SourcesOf(*job.from, *job.to, groups);
  Buffer weights;
  if (job.weights != nullptr) {
    weights =
        groups.order ? InGroupOrder(job.weights->data(), groups, heads) : job.weights->storage;
  }
  const uint32_t* starts = groups.starts.data<uint32_t>();
  const size_t picks = starts[groups.count];
  const uint32_t* from = sources ? sources.data<uint32_t>() : job.from->data;
  // Each pick's scale and bias are gathered ahead of the kernel. A loop that does nothing else
  // overlaps many more cache misses.
  const CodedRows* const coded = job.coded;
  const bool has_biases = coded != nullptr && coded->has_biases();
  const Buffer factors =
      coded != nullptr ? Buffer::Of<float>(uint64_t{picks} * (has_biases ? 2 : 1)) : Buffer();
  float* const scales = factors ? factors.data<float>() : nullptr;
  if (coded != nullptr) ReadRowValues(coded->scales, from, 0, picks, scales);
  if (has_biases) ReadRowValues(coded->biases, from, 0, picks, scales + picks);
  const GroupedScatter whole{.out = target.data<float>(),
                             .row_count = job.addressing.rows,
                             .width = job.addressing.width,
                             .source = job.source.data(),
                             .source_bytes = job.source.bytes(),
                             .source_dtype = job.source.dtype,
                             .coding = coded != nullptr ? coded->coding : Coding::kNone,
                             .groups = &groups,
                             .from = from,
                             .weights = weights ? weights.data<float>() : nullptr,
                             .scales = scales,
                             .biases = has_biases ? scales + picks : nullptr,
                             .heads = heads,
                             .reduce = job.reduce,
                             .reads_self = job.start == Start::kSelf,
                             .fills = job.start == Start::kFill,
                             .fill = job.fill};
  // Threads get equal numbers of picks rather than of rows, since a few rows may have most picks.
  const auto group_at = [&](size_t pick) {
    return static_cast<size_t>(std::lower_bound(starts, starts + groups.count, pick) - starts);
  };
  std::atomic<bool> is_done = true;
  ParallelFor(picks, job.RowBytes(target.dtype), [&](size_t begin, size_t end) {
    const size_t first = group_at(begin);
    const size_t last = group_at(end);
    if (first < last && !ReduceGroups(whole, first, last)) is_done = false;
  });
  return is_done;
}

}  // namespace strew
