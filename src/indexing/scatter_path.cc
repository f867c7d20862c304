#include "indexing/scatter_path.h"

#include "core/tuning.h"
#include "indexing/accumulators.h"
#include "indexing/derived_rows.h"
#include "kernels/grouped.h"
#include "kernels/totals.h"

namespace strew {
namespace {

using enum ScatterPath;

// Where sums of float32 are accumulated decides how they are rounded, so the numbers that follow
// affect the last bits of results. That is why they are not in tuning.h.
bool IsAccumulated(const ScatterJob& job, DType target) {
  const Addressing& addressing = job.addressing;
  const DType terms = job.TermType(target);
  // A total that must be exact is kept in twice the bits of its terms, but a product is not.
  const bool can_check = job.watch == nullptr || (SizeOf(terms) == 4 && job.weights == nullptr);
  if (!CanAccumulate(addressing, job.reduce, terms) || (terms != target && !IsFloat(terms)) ||
      job.is_derived || job.coded != nullptr || !can_check || addressing.rows == 0 ||
      addressing.width == 0 || addressing.picks < (job.from != nullptr ? 256 : 2048) ||
      job.CountHeads() > 1) {
    return false;
  }
  // The other paths need a second table for these too.
  if (job.reduce == Reduce::kMean || terms != target) return !IsSparse(addressing);
  // For the rest they work in the target, which saves clearing a table and copying it out.
  const size_t picks_per_row = addressing.picks / addressing.rows;
  if (picks_per_row < 2) return false;
  // Records that are wider than the target's rows also miss the cache more often.
  const bool is_widened = RecordType(job.reduce, terms, job.watch != nullptr) != target;
  return !is_widened || job.from != nullptr || HasSmallTable(addressing) || picks_per_row >= 32;
}

}  // namespace

ScatterPath ChooseScatterPath(const ScatterJob& job, const Tensor& target, const PickInfo& picks) {
  const Addressing& addressing = job.addressing;
  const DType dtype = target.dtype;
  const bool widens = AccumulatorType(job, dtype) != dtype;
  const bool counts_picks = job.reduce == Reduce::kMean;
  // In a sparse job, a counter or a wider total for every row would cost more than all the picks.
  const bool is_sparse = IsSparse(addressing);

  // Of the narrow jobs, only a minimum or maximum of four values fills a tile of the grouped
  // kernel.
  const bool fills_tile = addressing.width == 4 && !IsSum(job.reduce) && dtype == DType::kFloat32 &&
                          job.from != nullptr && job.to->groups_cheaply;
  if (picks.source != PickSource::kRegion && !fills_tile && IsAccumulated(job, dtype))
    return kAccumulated;

  if (picks.source != PickSource::kResolved) {
    // A stream learns which rows are addressed only at its end, so a reset needs a second table.
    const bool has_state_for_each_row = widens || counts_picks || NeedsReset(job, dtype);
    // In a region, streaming saves storing the updates, which is worth that state if it is dense.
    if (picks.source == PickSource::kRegion) {
      const bool is_wasteful = is_sparse && has_state_for_each_row;
      return addressing.IsOneTable() && !is_wasteful ? kStreamed : kResolveFirst;
    }
    // Otherwise it saves only the row numbers. Long rows gain more from being shared by threads.
    const bool is_simple = !has_state_for_each_row && !(is_sparse && SumsInBlocks(job, dtype));
    const bool has_narrow_rows = job.RowBytes(dtype) < tuning::kLeastRowBytesToSplit;
    return is_simple && has_narrow_rows && target.size() > 0 ? kStreamed : kResolveFirst;
  }

  const bool is_weighted = job.weights != nullptr;
  if (job.reduce == Reduce::kReplace)
    return is_weighted || job.source.dtype != dtype ? kReplaceBySum : kInOrder;

  // Sorting pays only if the sources are gathered too. If they are read in order, a pass in that
  // order is just as quick. For narrow rows, the sort itself also has to be cheap.
  const size_t heads = job.CountHeads();
  const bool is_worth_grouping =
      job.from != nullptr && addressing.picks >= tuning::kLeastPicksToGroup &&
      (addressing.width >= tuning::kLeastWidthToGroup || job.to->groups_cheaply);
  if (is_worth_grouping && dtype == DType::kFloat32 && !widens && !picks.has_grouping_failed &&
      HasGroupedKernel(job.reduce, job.source.dtype, job.coded != nullptr, addressing.width, heads,
                       is_weighted, job.start == Start::kFill)) {
    return kGrouped;
  }
  if (heads > 1 && !widens) return kByHeads;

  const bool needs_blocks =
      !widens && SumsInBlocks(job, dtype) && picks.row_lengths != RowLengths::kAllShort;
  if (needs_blocks || widens || counts_picks) {
    // State for each row needs a single, dense table. Making one is costly, so where only the
    // blocks call for it, a quick look at the picks comes first.
    const bool is_one_dense_table = addressing.batches == 1 && !is_sparse;
    if (!is_one_dense_table && needs_blocks && picks.row_lengths == RowLengths::kUnknown)
      return kMeasureRows;
    if (addressing.batches > 1) return kFlattened;
    if (is_sparse) return kCompacted;
  }
  if (widens) return kWidened;
  return needs_blocks ? kInOrderInBlocks : kInOrder;
}

DType AccumulatorType(const ScatterJob& job, DType target) {
  const DType terms = job.TermType(target);
  if (terms != DType::kFloat32 || !IsSum(job.reduce)) return terms;
  const bool is_narrow_mean =
      job.reduce == Reduce::kMean && job.addressing.width <= kWidestExactMean;
  return is_narrow_mean || target == DType::kFloat64 ? DType::kFloat64 : terms;
}

bool SumsInBlocks(const ScatterJob& job, DType target) {
  const size_t picks = job.addressing.picks;
  if (!IsSum(job.reduce) || target != DType::kFloat32 || picks < kTermsPerBlock) return false;
  // A sum of ones from zero is exact without blocks, as float32 holds every whole number to 2^24.
  const bool adds_ones =
      job.source.rank() == 0 && job.source.dtype == target && *job.source.data<float>() == 1;
  return !adds_ones || job.start == Start::kSelf || picks > size_t{1} << 24;
}

bool NeedsReset(const ScatterJob& job, DType target) {
  if (job.reduce == Reduce::kReplace) return false;
  return job.start == Start::kOverwrite ||
         (job.start == Start::kFill && job.fill != IdentityOf(job.reduce, target));
}

}  // namespace strew
