// nearest: checks and prepares the queries for the search in indexing/nearest_rows.h. Its plan
// fills `split` with [queries, rows, width].
#include "core/error.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "dense/reduce.h"
#include "indexing/nearest_rows.h"
#include "kernels/normalize.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/tables.h"

namespace strew {
namespace {

using enum Attr;

constexpr TableSlots kTable{0, 3};
constexpr size_t kMaskSlot = 2;

// Scores are float32, unless that cannot hold the table's values exactly.
DType ScoreType(const Call& call) {
  const DType table = TableType(call, kTable);
  return table != DType::kFloat32 && SizeOf(table) >= 4 ? DType::kFloat64 : DType::kFloat32;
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

// The queries in float32, scaled to length 1. Zero queries stay zero.
Tensor UnitQueries(const Tensor& queries, size_t count, size_t width) {
  constexpr double kLeast = LeastNormal(DType::kFloat64);
  Tensor scaled = queries;
  if (queries.dtype == DType::kFloat64) {
    // Dividing by the largest element first brings any query within the range of float32.
    scaled = Tensor::Allocate(queries.dtype, queries.shape);
    Transform(Unary::kAbs, queries, scaled);
    const Tensor peaks = ReduceKeepingAxis(scaled, queries.rank() - 1, Reduce::kMax);
    Combine(Binary::kMax, peaks, Filled(peaks.dtype, {}, ElementOf(kLeast, peaks.dtype)), peaks);
    Combine(Binary::kDiv, queries, peaks, scaled);
  }
  Tensor units = Tensor::Allocate(DType::kFloat32, queries.shape);
  NormalizeRows(units.data<float>(), Cast(scaled, DType::kFloat32).data<float>(), count, width,
                kLeast);
  return units;
}

void RunNearest(const Call& call, const Plan& plan, Tensor* outputs) {
  const Tensor& values = outputs[0].Writable();
  auto* const indices = outputs[1].Writable().data<uint32_t>();
  if (outputs[0].size() == 0) return;
  const auto [query_count, rows, width] = plan.split;
  const Metric metric = call.attrs.Choice(kMetric, Metric::kDot);
  const bool normalizes = metric == Metric::kCosine && values.dtype == DType::kFloat32 && width > 0;
  const Tensor queries =
      normalizes ? UnitQueries(call[1], query_count, width) : Cast(call[1], values.dtype);
  const Tensor* const given_mask = call.Optional(kMaskSlot);
  const Tensor mask = given_mask != nullptr ? Cast(*given_mask, DType::kBool) : Tensor();
  NearestRows({.table = call[0],
               .coded = CodesOf(call, kTable).get(),
               .queries = queries,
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
                {"queries", Role::kQuery},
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
