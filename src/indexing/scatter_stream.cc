#include "indexing/scatter_stream.h"

#include "dense/map.h"
#include "indexing/scatter_in_order.h"
#include "indexing/scatter_rows.h"

namespace strew {
namespace {

ScatterJob WithTerms(ScatterJob job, DType dtype) {
  job.terms = job.reduce == Reduce::kReplace ? dtype : ComputeType(dtype);
  return job;
}

}  // namespace

bool ScatterStream::KeepsTotals(const ScatterJob& job, const Tensor& target) {
  return TotalsType(WithTerms(job, target.dtype), target) != target.dtype ||
         job.reduce == Reduce::kMean || NeedsReset(job, target.dtype);
}

ScatterStream::ScatterStream(const ScatterJob& job, const Tensor& target)
    : job_(WithTerms(job, target.dtype)), target_(target), totals_(target) {
  const DType dtype = TotalsType(job_, target);
  // Which rows start afresh is known only at the end, so all do, in a table of their own.
  const bool resets = NeedsReset(job, target.dtype);
  if (resets || dtype != target.dtype) totals_ = Tensor::Allocate(dtype, target.shape);
  if (resets) {
    Fill(totals_, IdentityOf(job.reduce, dtype));
  } else if (job.start == Start::kFill) {
    Fill(totals_, ConvertElement(job.fill, target.dtype, dtype));
  } else if (dtype != target.dtype) {
    CastInto(target, totals_);
  }
  if (resets || job.reduce == Reduce::kMean) {
    counts_ = Filled(DType::kUint32, {static_cast<int64_t>(job.addressing.rows)}, 0).storage;
  }
  if (CountsTerms(job_, totals_)) sums_.emplace(job.addressing);
  if (sums_ && CountsAsItAdds(job_, totals_)) {
    sums_->Reserve();
  } else {
    const DType terms = job_.terms.value_or(dtype);
    runner_.emplace(ScatterKernelFor(job.reduce, terms, dtype), terms, job_, totals_);
  }
}

void ScatterStream::Add(const Rows& rows, size_t first) {
  job_.to = &rows;
  if (counts_) TallyRows(rows.data, rows.count, counts_.data<uint32_t>());
  if (runner_) {
    if (sums_) sums_->Cut(rows.data, rows.count);
    runner_->Run(first, sums_ ? &*sums_ : nullptr);
  } else if (sums_) {
    RowScatter picks = Describe(job_, totals_);
    picks.source += first * picks.source_row_bytes;
    sums_->Add(picks);
  }
  job_.to = nullptr;
}

void ScatterStream::Finish() {
  Addressing each_row = job_.addressing;
  each_row.picks = each_row.rows;
  if (sums_) sums_->Finish(totals_.data());
  if (job_.reduce == Reduce::kMean) {
    DivideRows(totals_.data(), totals_.dtype, counts_.data<uint32_t>(),
               job_.start == Start::kSelf ? 1 : 0, each_row.rows, each_row.width);
  }
  if (!NeedsReset(job_, target_.dtype)) {
    if (totals_.dtype != target_.dtype) CastInto(totals_, target_);
    return;
  }
  NumberCountedRows(counts_.data<uint32_t>(), each_row.rows);
  const Rows reached{.data = counts_.data<uint32_t>(),
                     .count = each_row.rows,
                     .has_skips = true,
                     .owned = counts_};
  const Tensor rows = Cast(totals_, target_.dtype).As({static_cast<int64_t>(target_.size())});
  ScatterRows({rows, each_row, &reached, nullptr, nullptr, Reduce::kReplace, job_.start, job_.fill},
              target_);
}

}  // namespace strew
