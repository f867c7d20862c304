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

// Which rows start afresh is known only at the end, so all do, in a table of their own.
bool NeedsOwnTable(const ScatterJob& job, const Tensor& target) {
  return TotalsType(job, target) != target.dtype || NeedsReset(job, target.dtype);
}

}  // namespace

bool ScatterStream::KeepsTotals(const ScatterJob& job, const Tensor& target) {
  return job.reduce == Reduce::kMean || NeedsOwnTable(WithTerms(job, target.dtype), target);
}

ScatterStream::ScatterStream(const ScatterJob& job, const Tensor& target)
    : job_(WithTerms(job, target.dtype)),
      target_(target),
      totals_(NeedsOwnTable(job_, target) ? Tensor::Allocate(TotalsType(job_, target), target.shape)
                                          : target),
      runner_(job_, totals_, CountsTerms(job_, totals_), NeedsReset(job, target.dtype)) {
  const DType dtype = totals_.dtype;
  if (NeedsReset(job, target.dtype)) {
    Fill(totals_, IdentityOf(job.reduce, dtype));
  } else if (job.start == Start::kFill) {
    Fill(totals_, ConvertElement(job.fill, target.dtype, dtype));
  } else if (dtype != target.dtype) {
    CastInto(target, totals_);
  }
}

void ScatterStream::Add(const Rows& rows, size_t first) {
  job_.to = &rows;
  runner_.Run(first);
  job_.to = nullptr;
}

void ScatterStream::Finish() {
  runner_.Finish();
  if (!NeedsReset(job_, target_.dtype)) {
    if (totals_.dtype != target_.dtype) CastInto(totals_, target_);
    return;
  }
  Addressing each_row = job_.addressing;
  each_row.picks = each_row.rows;
  const Buffer& counts = runner_.counts();
  NumberCountedRows(counts.data<uint32_t>(), each_row.rows);
  const Rows reached{
      .data = counts.data<uint32_t>(), .count = each_row.rows, .has_skips = true, .owned = counts};
  const Tensor rows = Cast(totals_, target_.dtype).As({static_cast<int64_t>(target_.size())});
  ScatterRows({rows, each_row, &reached, nullptr, nullptr, Reduce::kReplace, job_.start, job_.fill},
              target_);
}

}  // namespace strew
