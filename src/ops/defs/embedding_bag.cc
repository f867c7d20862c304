// Its plan fills `source`, `index` and `reduce`.
#include "dense/map.h"
#include "indexing/addressing.h"
#include "indexing/bags.h"
#include "indexing/rows.h"
#include "indexing/scatter_rows.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

constexpr size_t kWeightsSlot = 3;

DType EmbeddingBagType(const Call& call) {
  RequireBagTypes(call[1], call.Optional(2));
  return WeightedType(call, kWeightsSlot);
}

void PlanEmbeddingBag(const Call& call, Plan& plan) {
  const Shape& ids = call[1].shape;
  plan.reduce = ReduceOf(call.attrs, Reduce::kSum, plan.dtype());
  const int64_t bags = CountBags(call[1], call.Optional(2));
  AddressRows(call[0], "table", ids, plan.source);
  RequireOnePerEdge(call.Optional(kWeightsSlot), "weights", ids);
  plan.shape() = AddressSegments(bags, call[0].shape, 1, ids, plan.index);
}

void RunEmbeddingBag(const Call& call, const Plan& plan, Tensor* outputs) {
  const Rows ids = ResolveRows(call[1], "ids", plan.source, call.attrs.bounds());
  const Rows bags = BagsOf(call[1], call.Optional(2));
  const bool reads_directly = ComputeType(call[0].dtype) == plan.dtype();
  const Tensor table = reads_directly ? call[0] : Cast(call[0], plan.dtype());
  ScatterRows({.source = table,
               .addressing = plan.index,
               .to = &bags,
               .from = &ids,
               .weights = call.Optional(kWeightsSlot),
               .reduce = plan.reduce},
              outputs[0].Writable());
}

constexpr OpDef kOps[] = {
    {.name = "embeddingBag",
     .inputs = {{"table", Role::kOperand},
                {"ids", Role::kIndices},
                {"offsets", Role::kIndices, Arity::kOptional},
                {"weights", Role::kOperand, Arity::kOptional}},
     .outputs = kResult<EmbeddingBagType>,
     .optional = SetOf(kBounds, kReduce, kDeterministic),
     .traits = Traits(kReducesPicks),
     .plan = PlanEmbeddingBag,
     .run = RunEmbeddingBag},
};

}  // namespace

OpTable EmbeddingBagOps() { return kOps; }

}  // namespace strew
