// repeat: lists the source row of each output row, and then gathers those rows. The number of
// output rows is known only at the run. Its plan fills `index`.
#include "core/error.h"
#include "dense/map.h"
#include "dense/reduce.h"
#include "indexing/addressing.h"
#include "indexing/gather_rows.h"
#include "kernels/positions.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

DType RepeatType(const Call& call) {
  RequireIndices(call[1], "counts");
  return call[0].dtype;
}

void PlanRepeat(const Call& call, Plan& plan) {
  const Shape& input = call[0].shape;
  const Shape& counts = call[1].shape;
  AddressRows(call[0], "x", {}, plan.index);
  if (counts.rank() > 0 && !ShapesAgree(counts, {input[0]})) {
    Fail(Code::kShape, "counts has shape {}, but needs one count for each row of x, of shape {}",
         counts, input);
  }
  plan.shape() = input;
  plan.shape()[0] = kUnknown;
}

// The sum of the counts. If any count is above kMaxDim, it gives kMaxDim + 1 instead, so that the
// sum cannot overflow. Fails if a count is negative.
int64_t TotalOf(const Tensor& counts) {
  if (counts.size() == 0) return 0;
  const AxisSplit all{1, counts.size(), 1};
  if (ReduceSplit(counts, all, Reduce::kMin).IntegerAt(0) < 0) {
    size_t at = 0;
    while (counts.IntegerAt(at) >= 0) ++at;
    Fail(Code::kArgument, "counts[{}] is {}, but must be at least 0", at, counts.IntegerAt(at));
  }
  if (ReduceSplit(counts, all, Reduce::kMax).IntegerAt(0) > kMaxDim) return kMaxDim + 1;
  return ReduceSplit(Cast(counts, DType::kInt64), all, Reduce::kSum).IntegerAt(0);
}

void RunRepeat(const Call& call, const Plan& plan, Tensor* outputs) {
  const int64_t length = call[0].shape[0];
  const bool is_lone = call[1].rank() == 0;
  const int64_t total = TotalOf(call[1]);
  Tensor& out = outputs[0];
  out.shape[0] = is_lone ? total * length : total;
  out = Tensor::Allocate(out.dtype, out.shape);
  if (out.size() == 0) return;

  const Tensor counts =
      is_lone ? Filled(DType::kUint32, {length}, total) : Cast(call[1], DType::kInt32);
  Addressing addressing = plan.index;
  addressing.picks = static_cast<size_t>(out.shape[0]);
  // RepeatPositions stores whole vectors, and so may write a little past the last row.
  Rows rows = Rows::Allocate(addressing.picks + 4);
  rows.count = addressing.picks;
  RepeatPositions(counts.data<uint32_t>(), counts.size(), rows.owned.data<uint32_t>());
  GatherRows(call[0], rows, addressing, out);
}

constexpr OpDef kOps[] = {
    {.name = "repeat",
     .inputs = {{"x"}, {"counts", Role::kIndices}},
     .outputs = kResult<RepeatType>,
     .traits = Traits(Trait::kShapeFromValues),
     .plan = PlanRepeat,
     .run = RunRepeat},
};

}  // namespace

OpTable RepeatOps() { return kOps; }

}  // namespace strew
