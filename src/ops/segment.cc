// Reductions of rows by segment id. Plans fill `index` and `reduce`.
#include "ops/segment.h"

#include "core/error.h"
#include "ops/addressing.h"
#include "ops/arithmetic.h"
#include "ops/gather_rows.h"
#include "ops/map.h"
#include "ops/op.h"
#include "ops/rows.h"
#include "ops/scatter_rows.h"

namespace strew {
namespace {

using enum Attr;

Shape PlanSegments(const Call& call, Plan& plan) {
  const Shape& values = call[0].shape;
  const Shape& ids = call[1].shape;
  bool agree = ids.rank() <= values.rank();
  for (int axis = 0; agree && axis < ids.rank(); ++axis)
    agree = SizesAgree(ids[axis], values[axis]);
  if (!agree) {
    Fail(Code::kShape, "ids has shape {}, but needs one id for each row of values, of shape {}",
         ids, values);
  }
  return AddressSegments(CountOf(call.attrs), values, ids.rank(), ids, plan.index);
}

DType SegmentType(const Call& call) {
  RequireIndices(call[1], "ids");
  return call[0].dtype;
}

void PlanSegmentReduce(const Call& call, Plan& plan) {
  plan.reduce = ReduceOf(call.attrs, Reduce::kSum, plan.dtype);
  FillOf(call.attrs, plan.dtype);
  plan.shapes[0] = PlanSegments(call, plan);
}

void RunSegmentReduce(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = AllocateOutput(plan);
  ScatterByIndices({.source = call[0],
                    .addressing = plan.index,
                    .reduce = plan.reduce,
                    .fill = FillOf(call.attrs, plan.dtype)},
                   call[1], "ids", call.attrs.bounds(), outputs[0]);
}

DType SegmentSoftmaxType(const Call& call) { return FloatType(SegmentType(call)); }

void PlanSegmentSoftmax(const Call& call, Plan& plan) {
  PlanSegments(call, plan);
  plan.shapes[0] = call[0].shape;
}

void RunSegmentSoftmax(const Call& call, const Plan& plan, Tensor* outputs) {
  const Addressing& addressing = plan.index;
  const Rows rows = ResolveRows(call[1], "ids", addressing, call.attrs.bounds());
  const DType dtype = ComputeType(plan.dtype);
  const Tensor values = Cast(call[0], dtype);
  const Tensor table = Tensor::Allocate(
      dtype, {static_cast<int64_t>(addressing.rows), static_cast<int64_t>(addressing.width)});
  const Tensor spread = Tensor::Allocate(dtype, values.shape);
  const auto spread_reduction = [&](const Tensor& source, Reduce reduce) {
    ScatterRows({.source = source, .addressing = addressing, .to = &rows, .reduce = reduce}, table);
    GatherRows(table, rows, addressing, spread);
  };

  const Tensor result = Tensor::Allocate(dtype, values.shape);
  spread_reduction(values, Reduce::kMax);
  Combine(Binary::kSub, values, spread, result);
  Transform(Unary::kExp, result, result);
  spread_reduction(result, Reduce::kSum);
  Combine(Binary::kDiv, result, spread, result);
  // A segment's total is at least 1, so a total of 0 marks a skipped row.
  outputs[0] =
      Cast(rows.has_skips ? Invoke("where", {&spread, &result, &spread}) : result, plan.dtype);
}

constexpr OpDef kOps[] = {
    {"segmentReduce", "values ids", SetOf(kCount),
     SetOf(kBounds, kReduce, kDeterministic, kFill, kFillRemainder), SegmentType, PlanSegmentReduce,
     RunSegmentReduce},
    {"segmentSoftmax", "values ids", SetOf(kCount), SetOf(kBounds, kDeterministic),
     SegmentSoftmaxType, PlanSegmentSoftmax, RunSegmentSoftmax},
};

}  // namespace

int64_t CountOf(const Attrs& attrs) {
  const int64_t count = attrs.Integer(kCount);
  if (count < 0) Fail(Code::kArgument, "count is {}, but must be at least 0", count);
  return count;
}

Shape AddressSegments(int64_t count, const Shape& rows, int first_row_axis, const Shape& ids,
                      Addressing& addressing) {
  Shape table{count};
  table.Append(rows, first_row_axis);
  CheckShape(table);
  AddressAxis(table, ids, 0, 0, addressing);
  return table;
}

std::span<const OpDef> SegmentOps() { return kOps; }

}  // namespace strew
