// Scatters into an existing tensor. Plans fill `index` and `reduce`.
#include "ops/scatter.h"

#include "core/error.h"
#include "ops/addressing.h"
#include "ops/map.h"
#include "ops/rows.h"
#include "ops/scatter_rows.h"

namespace strew {
namespace {

using enum Attr;

DType ScatteredType(const Call& call) {
  RequireIndices(call[1], "indices");
  if (call[2].dtype != call[0].dtype) {
    Fail(Code::kDType, "updates has dtype {}, but needs that of x, {}", call[2].dtype,
         call[0].dtype);
  }
  return call[0].dtype;
}

void PlanResult(const Call& call, Plan& plan) {
  plan.reduce = ReduceOf(call.attrs, Reduce::kReplace, plan.dtype);
  plan.shapes[0] = call[0].shape;
}

void PlanScatter(const Call& call, Plan& plan) {
  PlanResult(call, plan);
  RequirePickedShape(
      call[2], "updates",
      AddressAxis(call[0].shape, call[1].shape, call.attrs.Integer(kAxis), 0, plan.index));
}

void PlanScatterNdUpdate(const Call& call, Plan& plan) {
  PlanResult(call, plan);
  if (!HasKnownDepth(call[1].shape)) return;
  RequirePickedShape(call[2], "updates",
                     AddressCoordinates(call[0].shape, call[1].shape, 0, plan.index));
}

void PlanScatterElements(const Call& call, Plan& plan) {
  PlanResult(call, plan);
  RequirePickedShape(
      call[2], "updates",
      AddressElements(call[0].shape, call[1].shape, call.attrs.Integer(kAxis), plan.index));
}

Tensor Scatter(const Call& call, const Plan& plan, bool in_place) {
  ScatterJob job{.source = call[2],
                 .addressing = plan.index,
                 .reduce = plan.reduce,
                 .start = call.attrs.Flag(kIncludeSelf, true) ? Start::kSelf : Start::kOverwrite};
  if (!in_place) {
    Tensor target = Copy(call[0]);
    ScatterByIndices(job, call[1], "indices", call.attrs.bounds(), target);
    return target;
  }
  const Rows rows = ResolveRows(call[1], "indices", plan.index, call.attrs.bounds());
  job.to = &rows;
  ScatterRows(job, call[0]);
  return call[0];
}

void RunScatter(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = Scatter(call, plan, false);
}

constexpr AttrSet kOptions = SetOf(kBounds, kReduce, kIncludeSelf, kDeterministic);

constexpr OpDef kOps[] = {
    {"scatter", "x indices updates", 0, kOptions | SetOf(kAxis), ScatteredType, PlanScatter,
     RunScatter},
    {"scatterNdUpdate", "x indices updates", 0, kOptions, ScatteredType, PlanScatterNdUpdate,
     RunScatter},
    {"scatterElements", "x indices updates", 0, kOptions | SetOf(kAxis), ScatteredType,
     PlanScatterElements, RunScatter},
};

}  // namespace

void ScatterInPlace(const Call& call, Tensor& x) {
  Plan plan;
  MakePlan(kOps[0], call, plan);
  // As its own indices or updates, x would change while it is read.
  const bool is_private = !x.storage.IsShared() && &call[1] != &x && &call[2] != &x;
  x = Scatter(call, plan, is_private);
  x.storage.notes().reset();
}

std::span<const OpDef> ScatterOps() { return kOps; }

}  // namespace strew
