// Chooses how to run a ScatterJob. Everything that can fail comes before the first write.
#include "indexing/scatter_rows.h"

#include <algorithm>
#include <atomic>

#include "core/threads.h"
#include "dense/map.h"
#include "indexing/gather_rows.h"
#include "indexing/scatter_picks.h"
#include "kernels/copy.h"
#include "kernels/grouped.h"
#include "kernels/scatter.h"

namespace strew {
namespace {

// Whether something kept for each row would outweigh the picks.
bool IsSparse(const Addressing& addressing) {
  return addressing.rows / tuning::kSparseRowsPerPick > addressing.picks;
}

Buffer CountPicks(const ScatterJob& job) {
  Buffer counts = Buffer::Of<uint32_t>(job.addressing.rows);
  CountRows(job.to->data, job.to->count, counts.data<uint32_t>(), job.addressing.rows);
  return counts;
}

// Each addressed row once, or nothing where going by the picks themselves costs less.
Buffer DistinctRows(const ScatterJob& job, const Tensor& target) {
  const Addressing& addressing = job.addressing;
  if (addressing.batches > 1 || addressing.picks < addressing.rows || RowBytes(job, target) < 16) {
    return {};
  }
  Buffer rows = CountPicks(job);
  NumberCountedRows(rows.data<uint32_t>(), addressing.rows);
  return rows;
}

// Sets every row that the job addresses to `row`.
void Reset(const ScatterJob& job, const Tensor& target, const Tensor& row, const Buffer& distinct) {
  RowScatter rows = Describe(job, target);
  rows.source = row.data();
  rows.source_row_bytes = 0;
  rows.from = nullptr;
  if (distinct) {
    rows.to = distinct.data<uint32_t>();
    rows.count = job.addressing.rows;
  }
  RunSplit(PutRows, rows, job.addressing.batches);
}

// Whether addressed rows must be set to the reduction's identity first.
bool NeedsReset(const ScatterJob& job, DType dtype) {
  return job.start == Start::kOverwrite ||
         (job.start == Start::kFill && job.fill != IdentityOf(job.reduce, dtype));
}

// Streams through the picks in order, updating each one's row where it lies.
void ReduceInOrder(const ScatterJob& job, const Tensor& target) {
  const Addressing& addressing = job.addressing;
  const bool is_mean = job.reduce == Reduce::kMean;
  const Buffer counts = is_mean ? CountPicks(job) : Buffer();
  const bool resets = NeedsReset(job, target.dtype);
  Tensor identity_row;
  Buffer distinct;
  if (resets) {
    identity_row = Filled(target.dtype, {static_cast<int64_t>(addressing.width)},
                          IdentityOf(job.reduce, target.dtype));
    distinct = DistinctRows(job, target);
  }

  if (job.start == Start::kFill) Fill(target, job.fill);
  if (resets) Reset(job, target, identity_row, distinct);
  RunPicks(ScatterKernelFor(job.reduce, job.source.dtype), job, target, Describe(job, target));
  if (!is_mean) return;
  const size_t plane_bytes = addressing.rows * RowBytes(job, target);
  for (size_t plane = 0; plane < addressing.planes; ++plane) {
    DivideRows(target.data() + plane * plane_bytes, target.dtype, counts.data<uint32_t>(),
               job.start == Start::kSelf ? 1 : 0, addressing.rows, addressing.width);
  }
}

// With one side of the picks in order, a pass in that order is as quick, and needs no sort.
bool PrefersGroups(const ScatterJob& job, const Tensor& target) {
  const Addressing& addressing = job.addressing;
  if (job.from == nullptr || target.dtype != DType::kFloat32 ||
      addressing.picks < tuning::kLeastPicksToGroup)
    return false;
  return (addressing.width >= tuning::kLeastWidthToGroup || job.to->groups_cheaply) &&
         HasGroupedKernel(job.reduce, job.source.dtype, addressing.width, job.weights != nullptr,
                          job.start == Start::kFill);
}

// Visits each row once, with its total in registers. Returns false where the kernel declines.
bool ReduceGrouped(const ScatterJob& job, const Tensor& target) {
  const Groups groups = GroupsOf(*job.to, job.addressing.rows);
  if (groups.count == 0) return false;
  const Buffer sources = SourcesOf(*job.from, *job.to, groups);
  Buffer weights;
  if (job.weights != nullptr) {
    weights = groups.order ? InGroupOrder(job.weights->data(), groups) : job.weights->storage;
  }
  const GroupedScatter whole{.out = target.data<float>(),
                             .row_count = job.addressing.rows,
                             .width = job.addressing.width,
                             .source = job.source.data(),
                             .source_bytes = job.source.bytes(),
                             .source_dtype = job.source.dtype,
                             .groups = &groups,
                             .from = sources ? sources.data<uint32_t>() : job.from->data,
                             .weights = weights ? weights.data<float>() : nullptr,
                             .reduce = job.reduce,
                             .reads_self = job.start == Start::kSelf,
                             .fills = job.start == Start::kFill,
                             .fill = job.fill};
  // Ranges are cut by picks rather than by rows, so that crowded rows do not all go to one thread.
  const uint32_t* starts = groups.starts.data<uint32_t>();
  const auto group_at = [&](size_t pick) {
    return static_cast<size_t>(std::lower_bound(starts, starts + groups.count, pick) - starts);
  };
  std::atomic<bool> is_done = true;
  ParallelFor(starts[groups.count], RowBytes(job, target), [&](size_t begin, size_t end) {
    const size_t first = group_at(begin);
    const size_t last = group_at(end);
    if (first < last && !ReduceGroups(whole, first, last)) is_done = false;
  });
  return is_done;
}

// Runs the job on a table of only the rows that it addresses, and puts those back.
void ReduceCompacted(const ScatterJob& job, const Tensor& target) {
  const Groups groups = GroupsOf(*job.to, job.addressing.rows);
  Rows group_of_pick = Rows::Allocate(job.to->count);
  group_of_pick.has_skips = job.to->has_skips;
  NumberPicksByGroup(groups, group_of_pick.owned.data<uint32_t>(), group_of_pick.count);
  Rows addressed;
  addressed.data = groups.rows.data<uint32_t>();
  addressed.count = groups.count;

  Addressing outward = job.addressing;
  outward.picks = groups.count;
  Addressing inward = job.addressing;
  inward.rows = groups.count;
  const Tensor compact = Tensor::Allocate(
      target.dtype, {static_cast<int64_t>(inward.planes), static_cast<int64_t>(inward.rows),
                     static_cast<int64_t>(inward.width)});
  if (job.start == Start::kSelf) GatherRows(target, addressed, outward, compact);
  ScatterRows({job.source, inward, &group_of_pick, job.from, job.weights, job.reduce,
               job.start == Start::kSelf ? Start::kSelf : Start::kFill, 0},
              compact);
  ScatterRows(
      {compact, outward, &addressed, nullptr, nullptr, Reduce::kReplace, job.start, job.fill},
      target);
}

// Float16 accumulates in float32 and rounds once.
void ReduceWidened(ScatterJob job, const Tensor& target) {
  const Tensor wide = Tensor::Allocate(DType::kFloat32, target.shape);
  if (job.start == Start::kFill) {
    job.fill = Cast(Filled(target.dtype, {}, job.fill), wide.dtype).data<uint32_t>()[0];
  } else {
    CastInto(target, wide);
  }
  ScatterRows(job, wide);
  CastInto(wide, target);
}

// A weighted or converting 'replace' is the sum of each row's last pick.
void ReplaceBySum(ScatterJob job, const Tensor& target) {
  Rows last = Rows::Allocate(job.to->count);
  last.has_skips = true;
  KeepLastPicks(GroupsOf(*job.to, job.addressing.rows), last.owned.data<uint32_t>(), last.count);
  job.to = &last;
  job.reduce = Reduce::kSum;
  if (job.start == Start::kSelf) job.start = Start::kOverwrite;
  ScatterRows(job, target);
}

}  // namespace

void ScatterRows(const ScatterJob& given, const Tensor& target) {
  if (target.size() == 0) return;
  ScatterJob job = given;
  Rows live;
  if (job.from != nullptr && job.from->has_skips) {
    live = SkipEitherEnd(*job.from, *job.to);
    job.to = &live;
  }
  Tensor weights;
  if (job.weights != nullptr) {
    weights = Cast(*job.weights, ComputeType(target.dtype));
    job.weights = &weights;
  }

  if (PrefersGroups(job, target) && ReduceGrouped(job, target)) return;
  const bool is_half = target.dtype == DType::kFloat16;
  if (job.reduce == Reduce::kReplace) {
    if (job.weights != nullptr || job.source.dtype != target.dtype)
      return ReplaceBySum(job, target);
    if (job.start == Start::kFill) Fill(target, job.fill);
    RunPicks(PutRows, job, target, Describe(job, target));
  } else if ((is_half || job.reduce == Reduce::kMean) && job.addressing.batches == 1 &&
             IsSparse(job.addressing)) {
    ReduceCompacted(job, target);
  } else if (is_half) {
    ReduceWidened(job, target);
  } else {
    ReduceInOrder(job, target);
  }
}

void ScatterByIndices(ScatterJob job, const Tensor& indices, const char* name, Bounds bounds,
                      const Tensor& target) {
  const bool replaces = job.reduce == Reduce::kReplace;
  const size_t row_bytes = RowBytes(job, target);
  const bool streams =
      PrefersStreaming(indices, job.addressing, bounds) && target.size() > 0 &&
      row_bytes < tuning::kLeastRowBytesToSplit &&
      (replaces || (job.reduce != Reduce::kMean && target.dtype != DType::kFloat16 &&
                    !NeedsReset(job, target.dtype)));
  if (!streams) {
    const Rows rows = ResolveRows(indices, name, job.addressing, bounds);
    job.to = &rows;
    return ScatterRows(job, target);
  }
  const ScatterKernel kernel = replaces ? PutRows : ScatterKernelFor(job.reduce, target.dtype);
  if (job.start == Start::kFill) Fill(target, job.fill);
  StreamRows(indices, name, job.addressing, bounds, 0, [&](const Rows& block, size_t first) {
    job.to = &block;
    RowScatter part = Describe(job, target);
    part.source += first * row_bytes;
    part.count = block.count;
    RunPicks(kernel, job, target, part);
  });
}

}  // namespace strew
