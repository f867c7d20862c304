// gather, gatherNd and gatherElements. Plans fill `index`.
#include "indexing/addressing.h"
#include "indexing/gather_rows.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

void PlanGather(const Call& call, Plan& plan) {
  plan.shape() = AddressAxis(call[0].shape, call[1].shape, call.attrs.Integer(kAxis),
                             call.attrs.Integer(kBatchDims), plan.index);
}

void PlanGatherNd(const Call& call, Plan& plan) {
  plan.has_open_rank = !HasKnownDepth(call[1].shape);
  if (plan.has_open_rank) return;
  plan.shape() =
      AddressCoordinates(call[0].shape, call[1].shape, call.attrs.Integer(kBatchDims), plan.index);
}

void PlanGatherElements(const Call& call, Plan& plan) {
  plan.shape() =
      AddressElements(call[0].shape, call[1].shape, call.attrs.Integer(kAxis), plan.index);
}

void RunGather(const Call& call, const Plan& plan, Tensor* outputs) {
  GatherByIndices(call[0], call[1], plan.index, call.attrs.bounds(), outputs[0].Writable());
}

constexpr OpDef kOps[] = {
    {.name = "gather",
     .inputs = {{"x"}, {"indices", Role::kIndices}},
     .outputs = kResult<IndexedType>,
     .optional = SetOf(kAxis, kBatchDims, kBounds),
     .traits = Traits(kGather),
     .plan = PlanGather,
     .run = RunGather},
    {.name = "gatherNd",
     .inputs = {{"x"}, {"indices", Role::kIndices}},
     .outputs = kResult<IndexedType>,
     .optional = SetOf(kBatchDims, kBounds),
     .traits = Traits(kGather),
     .plan = PlanGatherNd,
     .run = RunGather},
    {.name = "gatherElements",
     .inputs = {{"x"}, {"indices", Role::kIndices}},
     .outputs = kResult<IndexedType>,
     .optional = SetOf(kAxis, kBounds),
     .traits = Traits(kGather, kByElement),
     .plan = PlanGatherElements,
     .run = RunGather},
};

}  // namespace

OpTable GatherOps() { return kOps; }

}  // namespace strew
