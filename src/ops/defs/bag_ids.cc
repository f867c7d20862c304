// bagIds: for each id of an embeddingBag, the number of the bag that it belongs to. The gradients
// of embeddingBag use it.
#include "indexing/bags.h"
#include "ops/op.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

DType BagIdsType(const Call& call) {
  RequireBagTypes(call[0], call.Optional(1));
  return DType::kInt32;
}

void PlanBagIds(const Call& call, Plan& plan) {
  CountBags(call[0], call.Optional(1), call.attrs.Flag(kIncludeLastOffset));
  plan.shape() = call[0].shape;
}

void RunBagIds(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  outputs[0].storage = BagsOf(call[0], call.Optional(1), call.attrs.Flag(kIncludeLastOffset)).owned;
}

constexpr OpDef kOps[] = {
    {.name = "bagIds",
     .inputs = {{"ids", Role::kIndices}, {"offsets", Role::kIndices, Arity::kOptional}},
     .outputs = kResult<BagIdsType>,
     .optional = SetOf(kIncludeLastOffset),
     .traits = Traits(kInternal),
     .plan = PlanBagIds,
     .run = RunBagIds},
};

}  // namespace

OpTable BagIdsOps() { return kOps; }

}  // namespace strew
