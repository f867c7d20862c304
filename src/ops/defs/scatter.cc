// scatter, scatterNdUpdate and scatterElements: scatters into an existing tensor. Plans fill
// `index` and `reduce`.
#include "core/error.h"
#include "dense/map.h"
#include "indexing/addressing.h"
#include "indexing/rows.h"
#include "indexing/scatter_rows.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/scatters.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

DType ScatteredType(const Call& call) {
  RequireIndices(call[1], "indices");
  if (call[2].dtype != call[0].dtype) {
    Fail(Code::kDType, "updates has dtype {}, but needs that of x, {}", call[2].dtype,
         call[0].dtype);
  }
  return call[0].dtype;
}

void PlanResult(const Call& call, Plan& plan) {
  plan.reduce = ReduceOf(call.attrs, Reduce::kReplace, plan.dtype());
  plan.shape() = call[0].shape;
}

void PlanScatter(const Call& call, Plan& plan) {
  PlanResult(call, plan);
  RequireUpdatesShape(
      call[2], AddressAxis(call[0].shape, call[1].shape, call.attrs.Integer(kAxis), 0, plan.index));
}

void PlanScatterNdUpdate(const Call& call, Plan& plan) {
  PlanResult(call, plan);
  if (!HasKnownDepth(call[1].shape)) return;
  RequireUpdatesShape(call[2], AddressCoordinates(call[0].shape, call[1].shape, 0, plan.index));
}

void PlanScatterElements(const Call& call, Plan& plan) {
  PlanResult(call, plan);
  RequireUpdatesShape(call[2], AddressElements(call[0].shape, call[1].shape,
                                               call.attrs.Integer(kAxis), plan.index));
}

void RunScatter(const Call& call, const Plan& plan, Tensor* outputs) {
  ScatterJob job{.source = call[2],
                 .addressing = plan.index,
                 .reduce = plan.reduce,
                 .start = StartOfUpdate(call.attrs)};
  const Tensor& target = outputs[0].Writable();
  if (target.data() != call[0].data()) {
    CastInto(call[0], target);
    return ScatterByIndices(job, call[1], "indices", call.attrs.bounds(), target);
  }
  // In place, every index is checked before the first write.
  const Rows rows = ResolveRows(call[1], "indices", plan.index, call.attrs.bounds());
  job.to = &rows;
  ScatterRows(job, target);
}

constexpr std::initializer_list<Input> kInputs = {
    {"x"}, {"indices", Role::kIndices}, {"updates", Role::kUpdates}};

constexpr OpDef Scatter(const char* name, decltype(OpDef::plan) plan, AttrSet options,
                        TraitSet traits = 0) {
  return {.name = name,
          .inputs = kInputs,
          .outputs = kResult<ScatteredType>,
          .optional = SetOf(kBounds, kReduce, kIncludeSelf, kDeterministic) | options,
          .traits = Traits(kScatter, kUpdatesInput, kInPlace) | traits,
          .plan = plan,
          .run = RunScatter,
          .formula = ScatterFormula<1, 2>};
}

constexpr OpDef kOps[] = {
    Scatter("scatter", PlanScatter, SetOf(kAxis)),
    Scatter("scatterNdUpdate", PlanScatterNdUpdate, 0),
    Scatter("scatterElements", PlanScatterElements, SetOf(kAxis), Traits(kByElement)),
};

}  // namespace

OpTable ScatterOps() { return kOps; }

}  // namespace strew
