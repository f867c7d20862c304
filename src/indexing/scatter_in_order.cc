#include "indexing/scatter_in_order.h"

#include <optional>

#include "core/tuning.h"
#include "indexing/derived_rows.h"
#include "indexing/long_sums.h"
#include "indexing/scatter_picks.h"
#include "kernels/totals.h"

namespace strew {
namespace {

Buffer CountPicks(const ScatterJob& job) {
  Buffer counts = Buffer::Of<uint32_t>(job.addressing.rows);
  CountRows(job.to->data, job.to->count, counts.data<uint32_t>(), job.addressing.rows);
  return counts;
}

// Each addressed row once, or nothing where going by the picks themselves costs less.
Buffer DistinctRows(const ScatterJob& job, const Tensor& target) {
  const Addressing& addressing = job.addressing;
  if (addressing.batches > 1 || addressing.picks < addressing.rows ||
      job.RowBytes(target.dtype) < 16) {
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
  SplitAmongThreads(rows, job.addressing.batches,
                    [](const RowScatter& part, size_t /*plane*/) { PutRows(part); });
}

PickRunner RunnerFor(const ScatterJob& job, const Tensor& target) {
  const DType read_as =
      job.reduce == Reduce::kReplace ? target.dtype : job.terms.value_or(target.dtype);
  return {ScatterKernelFor(job.reduce, read_as, target.dtype), read_as, job, target};
}

}  // namespace

bool NeedsReset(const ScatterJob& job, DType dtype) {
  if (job.reduce == Reduce::kReplace) return false;
  return job.start == Start::kOverwrite ||
         (job.start == Start::kFill && job.fill != IdentityOf(job.reduce, dtype));
}

bool CountsAsItAdds(const ScatterJob& job, const Tensor& target) {
  return job.addressing.IsOneTable() && job.source.dtype == DType::kFloat32 &&
         job.terms.value_or(target.dtype) == DType::kFloat32 && job.source.rank() > 0 &&
         job.addressing.width <= (job.from != nullptr ? 1 : kWidestCountedSum) &&
         target.bytes() <= tuning::kFarTargetBytes;
}

bool CountsTerms(const ScatterJob& job, const Tensor& target) {
  return IsSum(job.reduce) && target.dtype == DType::kFloat32 &&
         job.addressing.picks >= kTermsPerBlock;
}

void ScatterInOrder(const ScatterJob& job, const Tensor& target, bool counts_terms) {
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
  std::optional<LongSums> sums;
  const bool is_one_pass = counts_terms && CountsAsItAdds(job, target);
  if (counts_terms) sums.emplace(addressing);
  if (is_one_pass) {
    sums->Reserve();
  } else if (sums) {
    sums->Cut(job.to->data, job.to->count);
  }
  const PickRunner runner = RunnerFor(job, target);

  if (job.start == Start::kFill) Fill(target, job.fill);
  if (resets) Reset(job, target, identity_row, distinct);
  if (is_one_pass) {
    sums->Add(Describe(job, target));
  } else {
    runner.Run(0, sums ? &*sums : nullptr);
  }
  if (sums && !sums->has_long_rows()) RememberShortRows(*job.to);
  if (sums) sums->Finish(target.data());
  if (!is_mean) return;
  const size_t plane_bytes = addressing.rows * job.RowBytes(target.dtype);
  for (size_t plane = 0; plane < addressing.planes; ++plane) {
    DivideRows(target.data() + plane * plane_bytes, target.dtype, counts.data<uint32_t>(),
               job.start == Start::kSelf ? 1 : 0, addressing.rows, addressing.width);
  }
}

}  // namespace strew
