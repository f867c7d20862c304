#include "indexing/scatter_in_order.h"

#include "indexing/derived_rows.h"
#include "indexing/scatter_path.h"
#include "indexing/scatter_picks.h"

namespace strew {
namespace {

// For each row of the table, its number if it is addressed and otherwise kSkipped. This lets Reset
// write each row once. The result is empty where writing once for each pick would be cheaper.
Buffer DistinctRows(const ScatterJob& job, const Tensor& target) {
  const Addressing& addressing = job.addressing;
  if (addressing.batches > 1 || addressing.picks < addressing.rows ||
      job.RowBytes(target.dtype) < 16) {
    return {};
  }
  Buffer rows = Buffer::Of<uint32_t>(addressing.rows);
  CountRows(job.to->data, job.to->count, rows.data<uint32_t>(), addressing.rows);
  NumberCountedRows(rows.data<uint32_t>(), addressing.rows);
  return rows;
}

// Sets every row that the job addresses to `row`.
void Reset(const ScatterJob& job, const Tensor& target, const Tensor& row, const Buffer& distinct) {
  RowScatter rows = KernelArgumentsOf(job, target);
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

}  // namespace

void ScatterInOrder(const ScatterJob& job, const Tensor& target, bool sums_in_blocks) {
  const Addressing& addressing = job.addressing;
  const bool resets = NeedsReset(job, target.dtype);
  Tensor identity_row;
  Buffer distinct;
  if (resets) {
    identity_row = Filled(target.dtype, {static_cast<int64_t>(addressing.width)},
                          IdentityOf(job.reduce, target.dtype));
    distinct = DistinctRows(job, target);
  }
  PickRunner runner(job, target, sums_in_blocks, false);

  if (job.start == Start::kFill) Fill(target, job.fill);
  if (resets) Reset(job, target, identity_row, distinct);
  runner.Run(0);
  runner.Finish();
  if (runner.has_only_short_rows()) RememberShortRows(*job.to);
}

}  // namespace strew
