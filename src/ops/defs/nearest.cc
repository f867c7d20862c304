// Its plan fills `split` with [queries, rows, width].
#include "core/error.h"
#include "dense/map.h"
#include "indexing/nearest_rows.h"
#include "kernels/normalize.h"
#include "kernels/scores.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/tables.h"

namespace strew {
namespace {

using enum Attr;

constexpr TableSlots kTable{0, 3};
constexpr size_t kMaskSlot = 2;

DType ScoreType(const Call& call) {
  TableType(call, kTable);
  return DType::kFloat32;
}

void PlanNearest(const Call& call, Plan& plan) {
  const Shape table = TableShape(call, kTable);
  const Shape& queries = call[1].shape;
  const int last = queries.rank() - 1;
  if (table.rank() != 2 || last < 0 || !SizesAgree(table[1], queries[last])) {
    Fail(Code::kShape, "table has shape {} and queries {}, but they need [rows, d] and [..., d]",
         table, queries);
  }
  if (const Tensor* mask = call.Optional(kMaskSlot);
      mask != nullptr && !ShapesAgree(mask->shape, {table[0]})) {
    Fail(Code::kShape, "mask has shape {}, but needs one value for each row of {}", mask->shape,
         table);
  }
  const int64_t k = call.attrs.Integer(kK);
  if (k < 0) Fail(Code::kArgument, "k is {}, but must be at least 0", k);
  plan.shape() = queries;
  plan.shape()[last] = k;
  plan.shape(1) = plan.shape();
  plan.split = {queries.Count(0, last), table.Count(0, 1), table.Count(1)};
}

void RunNearest(const Call& call, const Plan& plan, Tensor* outputs) {
  float* const values = outputs[0].Writable().data<float>();
  auto* const indices = outputs[1].Writable().data<uint32_t>();
  if (outputs[0].size() == 0) return;
  const auto [query_count, rows, width] = plan.split;
  const Metric metric = call.attrs.Choice(kMetric, Metric::kDot);
  Tensor queries = Cast(call[1], DType::kFloat32);
  if (metric == Metric::kCosine && width > 0) {
    queries = Copy(queries);
    NormalizeRows(queries.data<float>(), queries.data<float>(), query_count, width, kLeastLength);
  }
  const Tensor* const given_mask = call.Optional(kMaskSlot);
  const Tensor mask = given_mask != nullptr ? Cast(*given_mask, DType::kBool) : Tensor();
  NearestRows({.table = call[0],
               .coded = CodesOf(call, kTable).get(),
               .queries = queries.data<float>(),
               .mask = mask.storage ? mask.data() : nullptr,
               .rows = rows,
               .width = width,
               .query_count = query_count,
               .k = static_cast<size_t>(call.attrs.Integer(kK)),
               .metric = metric},
              values, indices);
}

constexpr OpDef kOps[] = {
    {.name = "nearest",
     .inputs = {{"table"},
                {"queries"},
                {"mask", Role::kCondition, Arity::kOptional},
                kScalesInput,
                kBiasesInput},
     .outputs = {{"values", ScoreType}, {"indices", Int32Type}},
     .required = SetOf(kK),
     .optional = SetOf(kMetric, kBits),
     .plan = PlanNearest,
     .run = RunNearest},
};

}  // namespace

OpTable NearestOps() { return kOps; }

}  // namespace strew
