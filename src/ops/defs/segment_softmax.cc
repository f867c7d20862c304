// Its plan fills `index`.
#include "dense/elementwise.h"
#include "dense/map.h"
#include "indexing/addressing.h"
#include "indexing/gather_rows.h"
#include "indexing/rows.h"
#include "indexing/scatter_rows.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/run.h"

namespace strew {
namespace {

using enum Attr;

DType SegmentSoftmaxType(const Call& call) { return FloatType(SegmentedType(call)); }

void PlanSegmentSoftmax(const Call& call, Plan& plan) {
  AddressByIds(CountOf(call.attrs), call[0].shape, call[1].shape, plan.index);
  plan.shape() = call[0].shape;
}

void RunSegmentSoftmax(const Call& call, const Plan& plan, Tensor* outputs) {
  const Addressing& addressing = plan.index;
  const Rows rows = ResolveRows(call[1], "ids", addressing, call.attrs.bounds());
  const DType dtype = ComputeType(plan.dtype());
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
      Cast(rows.has_skips ? Invoke("where", {&spread, &result, &spread}) : result, plan.dtype());
}

constexpr OpDef kOps[] = {
    {.name = "segmentSoftmax",
     .inputs = {{"values"}, {"ids", Role::kIndices}},
     .outputs = kResult<SegmentSoftmaxType>,
     .required = SetOf(kCount),
     .optional = SetOf(kBounds, kDeterministic),
     .plan = PlanSegmentSoftmax,
     .run = RunSegmentSoftmax},
};

}  // namespace

OpTable SegmentSoftmaxOps() { return kOps; }

}  // namespace strew
