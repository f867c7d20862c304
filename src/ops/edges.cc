// Gathers fused with a reduction. Plans fill `source`, `index` and `reduce`.
#include "ops/edges.h"

#include "core/error.h"
#include "kernels/copy.h"
#include "ops/addressing.h"
#include "ops/map.h"
#include "ops/op.h"
#include "ops/rows.h"
#include "ops/scatter_rows.h"
#include "ops/segment.h"

namespace strew {
namespace {

using enum Attr;

// Both ops take their weights here.
constexpr size_t kWeightsSlot = 3;

DType WeightedType(const Call& call) {
  const Tensor* weights = call.Optional(kWeightsSlot);
  return weights == nullptr ? call[0].dtype : Promote(call[0].dtype, weights->dtype);
}

Tensor ReduceEdges(const Call& call, const Plan& plan, const Rows& from, const Rows& to) {
  const bool reads_directly = ComputeType(call[0].dtype) == plan.dtype;
  const Tensor table = reads_directly ? call[0] : Cast(call[0], plan.dtype);
  Tensor result = AllocateOutput(plan);
  ScatterRows({.source = table,
               .addressing = plan.index,
               .to = &to,
               .from = &from,
               .weights = call.Optional(kWeightsSlot),
               .reduce = plan.reduce,
               .fill = FillOf(call.attrs, plan.dtype)},
              result);
  return result;
}

DType GatherReduceType(const Call& call) {
  RequireIndices(call[1], "from");
  RequireIndices(call[2], "to");
  return WeightedType(call);
}

void PlanGatherReduce(const Call& call, Plan& plan) {
  const Shape& edges = call[1].shape;
  plan.reduce = ReduceOf(call.attrs, Reduce::kSum, plan.dtype);
  FillOf(call.attrs, plan.dtype);
  AddressRows(call[0], "x", edges, plan.source);
  RequireOnePerEdge(&call[2], "to", edges);
  RequireOnePerEdge(call.Optional(kWeightsSlot), "weights", edges);
  plan.shapes[0] = AddressSegments(CountOf(call.attrs), call[0].shape, 1, edges, plan.index);
}

void RunGatherReduce(const Call& call, const Plan& plan, Tensor* outputs) {
  const Rows from = ResolveRows(call[1], "from", plan.source, call.attrs.bounds());
  const Rows to = ResolveRows(call[2], "to", plan.index, call.attrs.bounds());
  outputs[0] = ReduceEdges(call, plan, from, to);
}

void RequireBagTypes(const Tensor& ids, const Tensor* offsets) {
  RequireIndices(ids, "ids");
  if (offsets != nullptr) RequireIndices(*offsets, "offsets");
}

int64_t CountBags(const Tensor& ids, const Tensor* offsets) {
  if (offsets == nullptr) {
    if (ids.rank() == 2) return ids.shape[0];
    Fail(Code::kShape, "ids has shape {}, but must be [bags, length], or flat with offsets",
         ids.shape);
  }
  if (ids.rank() != 1 || offsets->rank() != 1) {
    Fail(Code::kShape, "ids has shape {} and offsets {}, but with offsets both must be flat",
         ids.shape, offsets->shape);
  }
  return offsets->shape[0];
}

// The bag of each id. With no bags at all, every id is skipped.
Rows BagsOf(const Tensor& ids, const Tensor* offsets) {
  Rows bags = Rows::Allocate(ids.size());
  const auto count = static_cast<size_t>(CountBags(ids, offsets));
  const auto length = static_cast<int64_t>(ids.size());
  const auto start_of = [&](size_t bag) {
    if (bag == count) return length;
    return offsets != nullptr ? offsets->IntegerAt(bag) : static_cast<int64_t>(bag) * ids.shape[1];
  };
  bags.groups_cheaply = true;
  bags.has_skips = count == 0;
  if (count == 0) {
    FillElements(bags.owned.data(), kSkipped, sizeof(uint32_t), bags.count);
  } else if (start_of(0) != 0) {
    Fail(Code::kIndex, "offsets[0] is {}, but the first bag must start at 0", start_of(0));
  }
  int64_t start = 0;
  for (size_t bag = 0; bag < count; ++bag) {
    const int64_t end = start_of(bag + 1);
    if (end < start || end > length) {
      Fail(Code::kIndex,
           "offsets[{}] is {}, but must be from the offset before it, {}, to the {} ids", bag + 1,
           end, start, length);
    }
    FillElements(bags.owned.data<uint32_t>() + start, bag, sizeof(uint32_t),
                 static_cast<size_t>(end - start));
    start = end;
  }
  return bags;
}

DType EmbeddingBagType(const Call& call) {
  RequireBagTypes(call[1], call.Optional(2));
  return WeightedType(call);
}

void PlanEmbeddingBag(const Call& call, Plan& plan) {
  const Shape& ids = call[1].shape;
  plan.reduce = ReduceOf(call.attrs, Reduce::kSum, plan.dtype);
  const int64_t bags = CountBags(call[1], call.Optional(2));
  AddressRows(call[0], "table", ids, plan.source);
  RequireOnePerEdge(call.Optional(kWeightsSlot), "weights", ids);
  plan.shapes[0] = AddressSegments(bags, call[0].shape, 1, ids, plan.index);
}

void RunEmbeddingBag(const Call& call, const Plan& plan, Tensor* outputs) {
  const Rows ids = ResolveRows(call[1], "ids", plan.source, call.attrs.bounds());
  outputs[0] = ReduceEdges(call, plan, ids, BagsOf(call[1], call.Optional(2)));
}

DType BagIdsType(const Call& call) {
  RequireBagTypes(call[0], call.Optional(1));
  return DType::kInt32;
}

void PlanBagIds(const Call& call, Plan& plan) {
  CountBags(call[0], call.Optional(1));
  plan.shapes[0] = call[0].shape;
}

void RunBagIds(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = {plan.shapes[0], plan.dtype, BagsOf(call[0], call.Optional(1)).owned};
}

constexpr AttrSet kOptions = SetOf(kBounds, kReduce, kDeterministic);

constexpr OpDef kOps[] = {
    {"gatherReduce", "x from to weights?", SetOf(kCount), kOptions | SetOf(kFill, kFillRemainder),
     GatherReduceType, PlanGatherReduce, RunGatherReduce},
    {"embeddingBag", "table ids offsets? weights?", 0, kOptions, EmbeddingBagType, PlanEmbeddingBag,
     RunEmbeddingBag},
    {"bagIds", "ids offsets?", 0, 0, BagIdsType, PlanBagIds, RunBagIds},
};

}  // namespace

void AddressRows(const Tensor& table, const char* name, const Shape& indices,
                 Addressing& addressing) {
  if (table.rank() == 0) Fail(Code::kShape, "{} has shape [], but needs an axis of rows", name);
  AddressAxis(table.shape, indices, 0, 0, addressing);
}

void RequireOnePerEdge(const Tensor* tensor, const char* name, const Shape& edges) {
  if (tensor != nullptr) RequirePickedShape(*tensor, name, edges);
}

std::span<const OpDef> EdgeOps() { return kOps; }

}  // namespace strew
