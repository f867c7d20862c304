// embeddingBag: a gatherReduce whose target rows are the bags. Its plan fills `source`, `index` and
// `reduce`.
#include "indexing/addressing.h"
#include "indexing/bags.h"
#include "indexing/derived_rows.h"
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

DType EmbeddingBagType(const Call& call) {
  RequireBagTypes(call[1], call.Optional(2));
  return TotalType(call, WeightedType(call, kTable, kWeightsSlot));
}

void PlanEmbeddingBag(const Call& call, Plan& plan) {
  const Shape& ids = call[1].shape;
  plan.reduce = ReduceOf(call.attrs, Reduce::kSum, plan.dtype());
  const int64_t bags = CountBags(call[1], call.Optional(2), call.attrs.Flag(kIncludeLastOffset));
  const Shape table = AddressWeightedRows(call, kTable, kWeightsSlot, "table", plan.source);
  PaddingOf(call.attrs, call[0].shape[0]);
  plan.shape() = AddressSegments(bags, table, 1, ids, plan.index);
}

void ReduceBags(const Call& call, const Plan& plan, Tensor& output, OverflowWatch* watch) {
  Rows ids = ResolveRows(call[1], "ids", plan.source, call.attrs.bounds());
  if (call.attrs.Has(kPaddingIndex)) ids = WithoutRow(ids, PaddingOf(call.attrs, call[0].shape[0]));
  const Rows bags = BagsOf(call[1], call.Optional(2), call.attrs.Flag(kIncludeLastOffset));
  ScatterWeightedRows({.source = call[0],
                       .addressing = plan.index,
                       .to = &bags,
                       .from = &ids,
                       .weights = call.Optional(kWeightsSlot),
                       .reduce = plan.reduce,
                       .coded = CodesOf(call, kTable, plan.dtype()).get(),
                       .watch = watch},
                      call.attrs.cotangent(), output.Writable());
}

void RunEmbeddingBag(const Call& call, const Plan& plan, Tensor* outputs) {
  const DType terms = WeightedType(call, kTable, kWeightsSlot);
  RunTotals(ReduceBags, {terms, plan.index.picks, 0, kWeightsSlot}, call, plan, outputs[0]);
}

constexpr OpDef kOps[] = {
    {.name = "embeddingBag",
     .inputs = {{"table", Role::kOperand},
                {"ids", Role::kIndices},
                {"offsets", Role::kIndices, Arity::kOptional},
                {"weights", Role::kOperand, Arity::kOptional},
                kScalesInput,
                kBiasesInput},
     .outputs = kResult<EmbeddingBagType>,
     .optional = SetOf(kBounds, kReduce, kDeterministic, kIncludeLastOffset, kPaddingIndex, kDType,
                       kBits, kCotangent),
     .traits = Traits(kReducesPicks),
     .plan = PlanEmbeddingBag,
     .run = RunEmbeddingBag},
};

}  // namespace

OpTable EmbeddingBagOps() { return kOps; }

}  // namespace strew
