#include "indexing/scatter_grouped.h"

#include <algorithm>
#include <atomic>

#include "core/threads.h"
#include "kernels/grouped.h"

namespace strew {
namespace {

// With one side of the picks in order, a pass in that order is as quick, and needs no sort.
bool PrefersGroups(const ScatterJob& job, size_t heads, const Tensor& target) {
  const Addressing& addressing = job.addressing;
  if (job.from == nullptr || target.dtype != DType::kFloat32 ||
      addressing.picks < tuning::kLeastPicksToGroup)
    return false;
  return (addressing.width >= tuning::kLeastWidthToGroup || job.to->groups_cheaply) &&
         HasGroupedKernel(job.reduce, job.source.dtype, job.coded != nullptr, addressing.width,
                          heads, job.weights != nullptr, job.start == Start::kFill);
}

}  // namespace

bool TryScatterGrouped(const ScatterJob& job, size_t heads, const Tensor& target) {
  if (!PrefersGroups(job, heads, target)) return false;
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
  // A pass of their own has many of these loads in flight at once.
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
  // Ranges are cut by picks rather than by rows, so that crowded rows do not all go to one thread.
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
