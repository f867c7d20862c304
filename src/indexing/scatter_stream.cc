#include "indexing/scatter_stream.h"

#include "dense/map.h"
#include "indexing/scatter_path.h"
#include "indexing/scatter_rows.h"

namespace strew {
namespace {

// A reset applies only to the addressed rows, and those are not known until the stream ends. So all
// rows start from the identity in a separate table, and Finish copies the addressed ones over.
Tensor IdentityTable(ScatterJob& job, const Tensor& target) {
  const DType dtype = AccumulatorType(job, target.dtype);
  job.terms = job.TermType(target.dtype);
  return Filled(dtype, target.shape, IdentityOf(job.reduce, dtype));
}

}  // namespace

ScatterStream::ScatterStream(const ScatterJob& job, const Tensor& target)
    : job_(job),
      target_(target),
      resets_(NeedsReset(job, target.dtype)),
      accumulators_(resets_ ? IdentityTable(job_, target) : AccumulatorsFor(job_, target)),
      runner_(job_, accumulators_, SumsInBlocks(job_, accumulators_.dtype), resets_) {
  if (!resets_ && job_.start == Start::kFill) Fill(accumulators_, job_.fill);
}

void ScatterStream::Add(const Rows& rows, size_t first) {
  job_.to = &rows;
  runner_.Run(first);
  job_.to = nullptr;
}

void ScatterStream::Finish() {
  runner_.Finish();
  if (!resets_) {
    if (accumulators_.dtype != target_.dtype) CastInto(accumulators_, target_);
    return;
  }
  // A second scatter has one pick for each row, and skips the rows that the stream never addressed.
  Addressing each_row = job_.addressing;
  each_row.picks = each_row.rows;
  const Buffer& counts = runner_.counts();
  NumberCountedRows(counts.data<uint32_t>(), each_row.rows);
  const Rows addressed{
      .data = counts.data<uint32_t>(), .count = each_row.rows, .has_skips = true, .owned = counts};
  const Tensor rows = Cast(accumulators_, target_.dtype).As({static_cast<int64_t>(target_.size())});
  ScatterRows(
      {rows, each_row, &addressed, nullptr, nullptr, Reduce::kReplace, job_.start, job_.fill},
      target_);
}

}  // namespace strew
