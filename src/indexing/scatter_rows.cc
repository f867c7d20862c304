// Chooses how to run a ScatterJob. Everything that can fail comes before the first write.
#include "indexing/scatter_rows.h"

#include "core/tuning.h"
#include "dense/map.h"
#include "indexing/derived_rows.h"
#include "indexing/gather_rows.h"
#include "indexing/long_sums.h"
#include "indexing/scatter_grouped.h"
#include "indexing/scatter_in_order.h"
#include "indexing/scatter_stream.h"
#include "kernels/totals.h"

namespace strew {
namespace {

// The same job on a table that is cut into other rows.
ScatterJob Readdressed(const ScatterJob& job, const Addressing& addressing, const Rows& to,
                       const Rows* from) {
  return {job.source, addressing, &to,       from,      job.weights, job.reduce,
          job.start,  job.fill,   job.terms, job.coded, job.watch};
}

// Runs the job on a table of only the rows that it addresses, and puts those back.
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

// Runs the job on a wider table, and rounds once.
void ReduceWidened(ScatterJob job, DType dtype, const Tensor& target) {
  const Tensor wide = Tensor::Allocate(dtype, target.shape);
  if (job.start == Start::kFill) {
    job.fill = ConvertElement(job.fill, target.dtype, dtype);
  } else {
    CastInto(target, wide);
  }
  ScatterRows(job, wide);
  CastInto(wide, target);
}

// Gives each plane of each batch rows of its own, in one long table.
void ReduceFlattened(const ScatterJob& job, const Tensor& target) {
  const Addressing& given = job.addressing;
  const size_t planes = given.batches * given.planes;
  Addressing flat;
  flat.rows = planes * given.rows;
  flat.picks = planes * given.picks;
  flat.width = given.width;
  ScatterRows(Readdressed(job, flat, RowsOfEveryPlane(*job.to, given), nullptr), target);
}

// Makes each part of a row that has its own weight a row.
void ReduceByHeads(const ScatterJob& job, size_t heads, const Tensor& target) {
  const Addressing addressing = SplitByHeads(job.addressing, heads);
  const Rows from = SplitByHeads(*job.from, heads);
  ScatterRows(Readdressed(job, addressing, SplitByHeads(*job.to, heads), &from), target);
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

// Whether it pays to scatter each block of rows as soon as it is resolved.
bool CanStream(const ScatterJob& job, const Tensor& target) {
  return target.size() > 0 && job.RowBytes(target.dtype) < tuning::kLeastRowBytesToSplit &&
         !ScatterStream::KeepsTotals(job, target) &&
         !(CountsTerms(job, target) && IsSparse(job.addressing));
}

// Whether the rows may need their terms counted, at a cost that follows the picks.
bool MayNeedBlocks(const ScatterJob& job, const Tensor& target) {
  if (!CountsTerms(job, target) || AreRowsKnownToBeShort(*job.to)) return false;
  const bool is_cheap_to_count = !IsSparse(job.addressing) && job.addressing.batches == 1;
  return is_cheap_to_count || MayHaveLongRows(job.to->data, job.to->count);
}

// For a job that is ready for ScatterInOrder, but for its dtype, batches and sparseness.
void ReduceUngrouped(const ScatterJob& job, DType totals, const Tensor& target) {
  const bool counts_terms = totals == target.dtype && MayNeedBlocks(job, target);
  const bool keeps_something_for_each_row =
      counts_terms || totals != target.dtype || job.reduce == Reduce::kMean;
  if (keeps_something_for_each_row && job.addressing.batches > 1)
    return ReduceFlattened(job, target);
  if (keeps_something_for_each_row && IsSparse(job.addressing)) return ReduceCompacted(job, target);
  if (totals != target.dtype) return ReduceWidened(job, totals, target);
  ScatterInOrder(job, target, counts_terms);
}

}  // namespace

DType TotalsType(const ScatterJob& job, const Tensor& target) {
  const DType terms = job.terms.value_or(target.dtype);
  if (terms != DType::kFloat32 || !IsSum(job.reduce)) return terms;
  const bool is_exact_mean =
      job.reduce == Reduce::kMean && job.addressing.width <= kWidestExactMean;
  return is_exact_mean || target.dtype == DType::kFloat64 ? DType::kFloat64 : terms;
}

void ScatterRows(const ScatterJob& given, const Tensor& target) {
  if (target.size() == 0) return;
  if (given.to->count == 0) {
    if (given.start == Start::kFill) Fill(target, given.fill);
    return;
  }
  ScatterJob job = given;
  const DType terms = given.terms.value_or(ComputeType(target.dtype));
  job.terms = terms;
  Rows live;
  if (job.from != nullptr && job.from->has_skips) {
    live = SkipEitherEnd(*job.from, *job.to);
    job.to = &live;
  }
  Tensor weights;
  size_t heads = 1;
  if (job.weights != nullptr) {
    weights = Cast(*job.weights, terms);
    job.weights = &weights;
    heads = weights.size() / job.addressing.picks;
    if (heads > 1) job.coded = nullptr;  // Plain bytes, whose rows are about to be split.
  }

  if (job.reduce == Reduce::kReplace) {
    if (job.weights != nullptr || job.source.dtype != target.dtype)
      return ReplaceBySum(job, target);
    return ScatterInOrder(job, target, false);
  }
  const DType totals = TotalsType(job, target);
  if (totals == target.dtype && TryScatterGrouped(job, heads, target)) return;
  if (totals == target.dtype && heads > 1) return ReduceByHeads(job, heads, target);
  ReduceUngrouped(job, totals, target);
}

void ScatterByIndices(ScatterJob job, const Tensor& indices, const char* name, Bounds bounds,
                      const Tensor& target) {
  if (PrefersStreaming(indices, job.addressing, bounds) && CanStream(job, target)) {
    ScatterStream stream(job, target);
    StreamRows(indices, name, job.addressing, bounds, 0,
               [&](const Rows& block, size_t first) { stream.Add(block, first); });
    return stream.Finish();
  }
  const Rows rows = ResolveRows(indices, name, job.addressing, bounds);
  job.to = &rows;
  ScatterRows(job, target);
}

}  // namespace strew
