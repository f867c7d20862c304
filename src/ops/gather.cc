// The three gathers, and the scatters into zeros that are their gradients. Plans fill `index`.
#include "ops/addressing.h"
#include "ops/gather_rows.h"
#include "ops/op.h"
#include "ops/scatter_rows.h"

namespace strew {
namespace {

using enum Attr;

DType GatheredType(const Call& call) {
  RequireIndices(call[1], "indices");
  return call[0].dtype;
}

void PlanGather(const Call& call, Plan& plan) {
  plan.shapes[0] = AddressAxis(call[0].shape, call[1].shape, call.attrs.Integer(kAxis),
                               call.attrs.Integer(kBatchDims), plan.index);
}

void PlanGatherNd(const Call& call, Plan& plan) {
  plan.shapes[0] =
      AddressCoordinates(call[0].shape, call[1].shape, call.attrs.Integer(kBatchDims), plan.index);
}

void PlanGatherElements(const Call& call, Plan& plan) {
  plan.shapes[0] =
      AddressElements(call[0].shape, call[1].shape, call.attrs.Integer(kAxis), plan.index);
}

void RunGather(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = AllocateOutput(plan);
  GatherByIndices(call[0], call[1], plan.index, call.attrs.bounds(), outputs[0]);
}

const Shape& TakeOutputShape(const Call& call, Attr attr, Plan& plan) {
  plan.shapes[0] = call.attrs.List(attr);
  CheckShape(plan.shapes[0]);
  return plan.shapes[0];
}

void PlanGatherGrad(const Call& call, Plan& plan) {
  const Shape& table = TakeOutputShape(call, kXShape, plan);
  RequirePickedShape(call[0], "dy",
                     AddressAxis(table, call[1].shape, call.attrs.Integer(kAxis),
                                 call.attrs.Integer(kBatchDims), plan.index));
}

void PlanGatherNdGrad(const Call& call, Plan& plan) {
  const Shape& table = TakeOutputShape(call, kXShape, plan);
  if (!HasKnownDepth(call[1].shape)) return;
  RequirePickedShape(
      call[0], "dy",
      AddressCoordinates(table, call[1].shape, call.attrs.Integer(kBatchDims), plan.index));
}

DType ScatterNdType(const Call& call) {
  RequireIndices(call[0], "indices");
  return call[1].dtype;
}

void PlanScatterNd(const Call& call, Plan& plan) {
  const Shape& table = TakeOutputShape(call, kShape, plan);
  if (!HasKnownDepth(call[0].shape)) return;
  RequirePickedShape(call[1], "updates", AddressCoordinates(table, call[0].shape, 0, plan.index));
}

Tensor SumIntoZeros(const Tensor& values, const Tensor& indices, Bounds bounds, const Plan& plan) {
  Tensor sums = AllocateOutput(plan);
  ScatterByIndices({.source = values, .addressing = plan.index}, indices, "indices", bounds, sums);
  return sums;
}

void RunGatherGrad(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = SumIntoZeros(call[0], call[1], call.attrs.bounds(), plan);
}

void RunScatterNd(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = SumIntoZeros(call[1], call[0], call.attrs.bounds(), plan);
}

constexpr OpDef kOps[] = {
    {"gather", "x indices", 0, SetOf(kAxis, kBatchDims, kBounds), GatheredType, PlanGather,
     RunGather},
    {"gatherNd", "x indices", 0, SetOf(kBatchDims, kBounds), GatheredType, PlanGatherNd, RunGather},
    {"gatherElements", "x indices", 0, SetOf(kAxis, kBounds), GatheredType, PlanGatherElements,
     RunGather},
    {"gatherGrad", "dy indices", SetOf(kXShape), SetOf(kAxis, kBatchDims, kBounds, kDeterministic),
     GatheredType, PlanGatherGrad, RunGatherGrad},
    {"gatherNdGrad", "dy indices", SetOf(kXShape), SetOf(kBatchDims, kBounds), GatheredType,
     PlanGatherNdGrad, RunGatherGrad},
    {"scatterNd", "indices updates", SetOf(kShape), SetOf(kBounds, kDeterministic), ScatterNdType,
     PlanScatterNd, RunScatterNd},
};

}  // namespace

std::span<const OpDef> GatherOps() { return kOps; }

}  // namespace strew
