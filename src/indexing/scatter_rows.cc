// On every path, whatever can fail comes before the first write to the target.
#include "indexing/scatter_rows.h"

#include "dense/map.h"
#include "indexing/derived_rows.h"
#include "indexing/gather_rows.h"
#include "indexing/long_sums.h"
#include "indexing/scatter_grouped.h"
#include "indexing/scatter_in_order.h"
#include "indexing/scatter_narrow.h"
#include "indexing/scatter_path.h"
#include "indexing/scatter_stream.h"

namespace strew {
namespace {

// A copy of the job with other row numbers, for a target that is divided into rows differently.
ScatterJob Readdressed(const ScatterJob& job, const Addressing& addressing, const Rows& to,
                       const Rows* from) {
  return {job.source, addressing, &to,       from,      job.weights, job.reduce,
          job.start,  job.fill,   job.terms, job.coded, job.watch,   true};
}

// Runs the job on a small table of only the addressed rows, and then copies them to the target.
void ReduceCompacted(const ScatterJob& job, const Tensor& target) {
  const CompactRows compacted = Compact(*job.to, job.addressing.rows);
  Addressing outward = job.addressing;
  outward.picks = compacted.addressed.count;
  Addressing inward = job.addressing;
  inward.rows = compacted.addressed.count;
  const Tensor compact = Tensor::Allocate(
      target.dtype, {static_cast<int64_t>(inward.planes), static_cast<int64_t>(inward.rows),
                     static_cast<int64_t>(inward.width)});
  ScatterJob inner = Readdressed(job, inward, compacted.slots, job.from);
  if (job.start == Start::kSelf) {
    GatherRows(target, compacted.addressed, outward, compact);
  } else {
    inner.start = Start::kFill;
    inner.fill = 0;
  }
  ScatterRows(inner, compact);
  ScatterRows({compact, outward, &compacted.addressed, nullptr, nullptr, Reduce::kReplace,
               job.start, job.fill},
              target);
}

void ReduceWidened(ScatterJob job, const Tensor& target) {
  const Tensor wide = AccumulatorsFor(job, target);
  ScatterRows(job, wide);
  CastInto(wide, target);
}

// Treats the planes of all batches as one long table, and repeats the picks for each plane.
void ReduceFlattened(const ScatterJob& job, const Tensor& target) {
  const Addressing& given = job.addressing;
  const size_t planes = given.batches * given.planes;
  Addressing flat;
  flat.rows = planes * given.rows;
  flat.picks = planes * given.picks;
  flat.width = given.width;
  ScatterRows(Readdressed(job, flat, RowsOfEveryPlane(*job.to, given), nullptr), target);
}

// Treats each head of a row as a row, so that every pick has just one weight.
void ReduceByHeads(const ScatterJob& job, const Tensor& target) {
  const size_t heads = job.CountHeads();
  const Addressing addressing = SplitByHeads(job.addressing, heads);
  const Rows from = SplitByHeads(*job.from, heads);
  ScatterRows(Readdressed(job, addressing, SplitByHeads(*job.to, heads), &from), target);
}

// The kernel for 'replace' only copies bytes. To weigh or convert the rows as well, this skips all
// but the last pick of each row, and sums that one.
void ReplaceBySum(ScatterJob job, const Tensor& target) {
  Rows last = Rows::Allocate(job.to->count);
  last.has_skips = true;
  KeepLastPicks(GroupsOf(*job.to, job.addressing.rows), last.owned.data<uint32_t>(), last.count);
  job.to = &last;
  job.reduce = Reduce::kSum;
  if (job.start == Start::kSelf) job.start = Start::kOverwrite;
  ScatterRows(job, target);
}

// Takes a job whose weights have its TermType, and whose `to` has the skips of `from`.
void ScatterResolved(const ScatterJob& job, const Tensor& target) {
  using enum ScatterPath;
  PickInfo picks;
  if (AreRowsKnownToBeShort(*job.to)) picks.row_lengths = RowLengths::kAllShort;
  ScatterPath path = ChooseScatterPath(job, target, picks);
  if (path == kGrouped) {
    if (ScatterGrouped(job, target)) return;
    picks.has_grouping_failed = true;
    path = ChooseScatterPath(job, target, picks);
  }
  if (path == kMeasureRows) {
    const bool may_be_long = MayHaveLongRows(job.to->data, job.to->count);
    picks.row_lengths = may_be_long ? RowLengths::kSomeMayBeLong : RowLengths::kAllShort;
    path = ChooseScatterPath(job, target, picks);
  }
  switch (path) {
    case kAccumulated:
      return ScatterNarrow(job, target);
    case kReplaceBySum:
      return ReplaceBySum(job, target);
    case kByHeads:
      return ReduceByHeads(job, target);
    case kFlattened:
      return ReduceFlattened(job, target);
    case kCompacted:
      return ReduceCompacted(job, target);
    case kWidened:
      return ReduceWidened(job, target);
    default:
      return ScatterInOrder(job, target, path == kInOrderInBlocks);
  }
}

}  // namespace

void ScatterRows(const ScatterJob& given, const Tensor& target) {
  if (target.size() == 0) return;
  if (given.to->count == 0) {
    if (given.start == Start::kFill) Fill(target, given.fill);
    return;
  }
  ScatterJob job = given;
  Rows live;
  if (job.from != nullptr && job.from->has_skips) {
    live = SkipEitherEnd(*job.from, *job.to);
    job.to = &live;
  }
  Tensor weights;
  if (job.weights != nullptr) {
    weights = Cast(*job.weights, job.terms.value_or(ComputeType(target.dtype)));
    job.weights = &weights;
    // The decoder works on whole rows. A table with heads has no scales, so a plain cast reads it.
    if (job.CountHeads() > 1) job.coded = nullptr;
  }
  ScatterResolved(job, target);
}

void ScatterByIndices(ScatterJob job, const Tensor& indices, const char* name, Bounds bounds,
                      const Tensor& target, const Tensor* mask) {
  const ScatterPath path = PrefersStreaming(indices, job.addressing, bounds, mask)
                               ? ChooseScatterPath(job, target, {PickSource::kIndices})
                               : ScatterPath::kResolveFirst;
  if (path == ScatterPath::kAccumulated) {
    RowStream stream(indices, name, job.addressing, bounds, mask);
    return ScatterNarrow(job, target, &stream);
  }
  if (path == ScatterPath::kStreamed) {
    ScatterStream stream(job, target);
    StreamRows(
        indices, name, job.addressing, bounds, 0,
        [&](const Rows& block, size_t first) { stream.Add(block, first); }, mask);
    return stream.Finish();
  }
  const Rows rows = ResolveMaskedRows(indices, name, job.addressing, bounds, mask);
  job.to = &rows;
  ScatterRows(job, target);
}

Tensor AccumulatorsFor(ScatterJob& job, const Tensor& target) {
  const DType dtype = AccumulatorType(job, target.dtype);
  if (dtype == target.dtype) return target;
  job.terms = job.TermType(target.dtype);
  Tensor wide = Tensor::Allocate(dtype, target.shape);
  if (job.start == Start::kFill) {
    job.fill = ConvertElement(job.fill, target.dtype, dtype);
  } else {
    CastInto(target, wide);
  }
  return wide;
}

}  // namespace strew
