// cumsum. It converts a block of the input to a wide type, scans the block, and converts the totals
// back, so no full-size temporary is needed. Its plan fills `split`.
#include "core/threads.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/scan.h"
#include "ops/integer_totals.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;

// This is not in tuning.h, since it affects results: where a block ends decides how totals round.
constexpr size_t kBlock = 1024;

DType CumsumType(const Call& call) { return CountingSumType(call, call[0].dtype); }

void AddUpAlongAxis(const Call& call, const Plan& plan, Tensor& output, OverflowWatch* watch) {
  const Tensor& x = call[0];
  const Tensor& out = output.Writable();
  if (out.size() == 0) return;
  // Floats add up in float64, and each total is rounded once.
  const DType total_type = IsFloat(out.dtype) ? DType::kFloat64 : WideComputeType(out.dtype);
  const bool is_exclusive = call.attrs.Flag(kExclusive);
  // The tensor is seen as [planes, rows, columns], and is summed down the rows. Depending on those
  // sizes, a block holds several whole planes, several rows of one plane, or part of one row. A
  // strip is the blocks of the same planes and columns, from the first row to the last. Strips
  // are independent, so threads share them out.
  const AxisSplit split = plan.split;
  const size_t width = std::min(split.inner, kBlock);
  const size_t rows = std::min(split.length, kBlock / width);
  const size_t planes = kBlock / (rows * width);
  const size_t across = (split.inner - 1) / width + 1;
  const size_t strips = ((split.outer - 1) / planes + 1) * across;
  ParallelFor(strips, out.bytes() / strips, [&](size_t strip, size_t end) {
    alignas(16) uint8_t blocks[3][kBlock * sizeof(double) + kReadSlack];
    for (; strip < end; ++strip) {
      const size_t plane = strip / across * planes;
      const size_t column = strip % across * width;
      Scan scan{blocks[0],   blocks[1],
                blocks[2],   std::min(planes, split.outer - plane),
                0,           std::min(width, split.inner - column),
                is_exclusive};
      FillElements(scan.totals, 0, SizeOf(total_type), width);
      for (size_t row = 0; row < split.length; row += rows) {
        scan.rows = std::min(rows, split.length - row);
        const size_t at = (plane * split.length + row) * split.inner + column;
        const size_t count = scan.planes * scan.rows * scan.width;
        const uint8_t* const terms = x.data() + at * SizeOf(x.dtype);
        if (x.dtype == total_type) {
          scan.source = terms;
        } else {
          CastElements(terms, x.dtype, blocks[0], total_type, count);
        }
        ScanRows(scan, total_type);
        if (watch != nullptr)
          watch->Report(WatchedSumKernelsFor(total_type).running(scan.out, scan.source, count));
        CastElements(blocks[1], total_type, out.data() + at * SizeOf(out.dtype), out.dtype, count);
      }
    }
  });
}

void RunCumsum(const Call& call, const Plan& plan, Tensor* outputs) {
  RunTotals(AddUpAlongAxis, {call[0].dtype, plan.split.length}, call, plan, outputs[0]);
}

constexpr OpDef kOps[] = {
    {.name = "cumsum",
     .inputs = kOnlyX,
     .outputs = kResult<CumsumType>,
     .optional = SetOf(kAxis, kExclusive, kDType),
     .traits = Traits(Trait::kRowWise),
     .plan = PlanAlongAxis,
     .run = RunCumsum},
};

}  // namespace

OpTable CumsumOps() { return kOps; }

}  // namespace strew
