// scatterGathered: what the compiler makes of a gather followed by a scatter. It is like
// gatherReduce, but updates an existing table, by the rules of `scatter`. Its plan fills `source`,
// `index` and `reduce`.
#include "core/error.h"
#include "dense/map.h"
#include "indexing/addressing.h"
#include "indexing/scatter_cotangent.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/scatters.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

enum Slot : uint8_t { kTarget, kX, kFrom, kTo, kWeights };

DType ScatterGatheredType(const Call& call) {
  RequireIndices(call[kFrom], "from");
  RequireIndices(call[kTo], "to");
  const Tensor* weights = call.Optional(kWeights);
  const DType rows = weights != nullptr ? Promote(call[kX].dtype, weights->dtype) : call[kX].dtype;
  if (rows == call[kTarget].dtype) return rows;
  Fail(Code::kDType, "the rows have dtype {}, but the target has {}", rows, call[kTarget].dtype);
}

void PlanScatterGathered(const Call& call, Plan& plan) {
  const Shape& edges = call[kFrom].shape;
  plan.reduce = ReduceOf(call.attrs, Reduce::kSum, plan.dtype());
  AddressRows(call[kX], "x", edges, plan.source);
  AddressRows(call[kTarget], "target", edges, plan.index);
  RequirePickedShape(call[kTo], "to", edges);
  RequireWeightsShape(call.Optional(kWeights), edges, call[kX].shape);
  Shape rows{kUnknown};
  rows.Append(call[kX].shape, 1);
  RequirePickedShape(call[kTarget], "target", rows);
  plan.shape() = call[kTarget].shape;
}

void RunScatterGathered(const Call& call, const Plan& plan, Tensor* outputs) {
  const Rows from = ResolveRows(call[kFrom], "from", plan.source, call.attrs.bounds());
  const Rows to = ResolveRows(call[kTo], "to", plan.index, call.attrs.bounds());
  const Tensor& target = outputs[0].Writable();
  if (target.data() != call[kTarget].data()) CastInto(call[kTarget], target);
  ScatterWeightedRows({.source = call[kX],
                       .addressing = plan.index,
                       .to = &to,
                       .from = &from,
                       .weights = call.Optional(kWeights),
                       .reduce = plan.reduce,
                       .start = StartOfUpdate(call.attrs)},
                      call.attrs.cotangent(), target);
}

constexpr OpDef kOps[] = {
    {.name = "scatterGathered",
     .inputs = {{"target"},
                {"x"},
                {"from", Role::kIndices},
                {"to", Role::kIndices},
                {"weights", Role::kData, Arity::kOptional}},
     .outputs = kResult<ScatterGatheredType>,
     .optional = SetOf(kBounds, kReduce, kIncludeSelf, kCotangent),
     .traits = Traits(kUpdatesInput, kInPlace, kInternal),
     .plan = PlanScatterGathered,
     .run = RunScatterGathered},
};

}  // namespace

OpTable ScatterGatheredOps() { return kOps; }

}  // namespace strew
