// gatherReduce: gathers rows by `from`, weights them, and reduces them by `to`, in one pass that
// never stores the gathered rows. Its plan fills `source`, `index` and `reduce`.
#include "core/error.h"
#include "indexing/addressing.h"
#include "indexing/rows.h"
#include "indexing/scatter_cotangent.h"
#include "ops/integer_totals.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/tables.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

constexpr TableSlots kTable{0, 4};
constexpr size_t kWeightsSlot = 3;

// The dtype of the result, before a gradient is rounded to its `storedType`.
DType UnroundedType(const Call& call) {
  return TotalType(call, WeightedType(call, kTable, kWeightsSlot));
}

DType GatherReduceType(const Call& call) {
  RequireIndices(call[1], "from");
  RequireIndices(call[2], "to");
  const DType dtype = UnroundedType(call);
  const DType stored = call.attrs.Choice(kStoredType, dtype);
  if (stored != dtype && !(IsFloat(stored) && stored < dtype)) {
    Fail(Code::kDType, "a result in {} cannot be stored as {}", dtype, stored);
  }
  return stored;
}

void PlanGatherReduce(const Call& call, Plan& plan) {
  const Shape& edges = call[1].shape;
  plan.reduce = ReduceOf(call.attrs, Reduce::kSum, plan.dtype());
  FillOf(call.attrs, plan.dtype());
  const Shape table = AddressWeightedRows(call, kTable, kWeightsSlot, "x", plan.source);
  RequirePickedShape(call[2], "to", edges);
  plan.shape() = AddressSegments(CountOf(call.attrs), table, 1, edges, plan.index);
}

void ReduceEdges(const Call& call, const Plan& plan, Tensor& output, OverflowWatch* watch) {
  const Rows from = ResolveRows(call[1], "from", plan.source, call.attrs.bounds());
  const Rows to = ResolveRows(call[2], "to", plan.index, call.attrs.bounds());
  ScatterWeightedRows({.source = call[0],
                       .addressing = plan.index,
                       .to = &to,
                       .from = &from,
                       .weights = call.Optional(kWeightsSlot),
                       .reduce = plan.reduce,
                       .fill = FillOf(call.attrs, plan.dtype()),
                       .terms = ComputeType(UnroundedType(call)),
                       .coded = CodesOf(call, kTable, plan.dtype()).get(),
                       .watch = watch},
                      call.attrs.cotangent(), output.Writable());
}

void RunGatherReduce(const Call& call, const Plan& plan, Tensor* outputs) {
  const DType terms = WeightedType(call, kTable, kWeightsSlot);
  RunTotals(ReduceEdges, {terms, plan.index.picks, 0, kWeightsSlot}, call, plan, outputs[0]);
}

constexpr OpDef kOps[] = {
    {.name = "gatherReduce",
     .inputs = {{"x", Role::kOperand},
                {"from", Role::kIndices},
                {"to", Role::kIndices},
                {"weights", Role::kOperand, Arity::kOptional},
                kScalesInput,
                kBiasesInput},
     .outputs = kResult<GatherReduceType>,
     .required = SetOf(kCount),
     .optional = SetOf(kBounds, kReduce, kDeterministic, kFill, kFillRemainder, kStoredType, kDType,
                       kBits, kCotangent),
     .traits = Traits(kReducesPicks),
     .plan = PlanGatherReduce,
     .run = RunGatherReduce},
};

}  // namespace

OpTable GatherReduceOps() { return kOps; }

}  // namespace strew
