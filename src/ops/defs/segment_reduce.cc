// segmentReduce: a scatter of rows into a new table. Its plan fills `index` and `reduce`.
#include "indexing/addressing.h"
#include "indexing/scatter_rows.h"
#include "ops/integer_totals.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/scatters.h"
#include "ops/segments.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

constexpr size_t kMaskSlot = 2;

DType SegmentReduceType(const Call& call) { return TotalType(call, SegmentedType(call)); }

void PlanSegmentReduce(const Call& call, Plan& plan) {
  plan.reduce = ReduceOf(call.attrs, Reduce::kSum, plan.dtype());
  FillOf(call.attrs, plan.dtype());
  RequireMaskOfIds(call.Optional(kMaskSlot), call[1].shape);
  plan.shape() = AddressByIds(CountOf(call.attrs), call[0].shape, call[1].shape, plan.index);
}

void ReduceSegments(const Call& call, const Plan& plan, Tensor& output, OverflowWatch* watch) {
  ScatterByIndices({.source = call[0],
                    .addressing = plan.index,
                    .reduce = plan.reduce,
                    .fill = FillOf(call.attrs, plan.dtype()),
                    .watch = watch},
                   call[1], "ids", call.attrs.bounds(), output.Writable(),
                   call.Optional(kMaskSlot));
}

void RunSegmentReduce(const Call& call, const Plan& plan, Tensor* outputs) {
  RunTotals(ReduceSegments, {call[0].dtype, plan.index.picks}, call, plan, outputs[0]);
}

constexpr OpDef kOps[] = {
    {.name = "segmentReduce",
     .inputs = {{"values"}, {"ids", Role::kIndices}, kMaskInput},
     .outputs = kResult<SegmentReduceType>,
     .required = SetOf(kCount),
     .optional = SetOf(kBounds, kReduce, kDeterministic, kFill, kFillRemainder, kDType),
     .traits = Traits(kScatter),
     .plan = PlanSegmentReduce,
     .run = RunSegmentReduce,
     .formula = ScatterFormula<1, 0, true>},
};

}  // namespace

OpTable SegmentReduceOps() { return kOps; }

}  // namespace strew
