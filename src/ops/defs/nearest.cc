// nearest and within: they check and prepare the queries and the filter for the search in
// indexing/nearest_rows.h. Their plans fill `split` with [queries, rows, width].
#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "dense/reduce.h"
#include "indexing/addressing.h"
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
// Each of these is followed by its offsets.
constexpr size_t kAmongSlot = 5;
constexpr size_t kExcludeSlot = 7;

// Scores are float32, unless that cannot hold the table's values exactly.
DType ScoreType(const Call& call) {
  const DType table = TableType(call, kTable);
  return table != DType::kFloat32 && SizeOf(table) >= 4 ? DType::kFloat64 : DType::kFloat32;
}

// `each` is the shape of the queries without their last axis.
void CheckIds(const Call& call, size_t slot, const char* name, const Shape& each) {
  const Tensor* const ids = call.Optional(slot);
  const Tensor* const offsets = call.Optional(slot + 1);
  if (ids == nullptr) {
    if (offsets != nullptr) Fail(Code::kArgument, "{} has offsets, but no ids", name);
    return;
  }
  RequireIndices(*ids, name);
  if (offsets != nullptr) {
    RequireIndices(*offsets, "offsets");
    const auto queries = static_cast<int64_t>(each.IsKnown() ? each.Count() : 0);
    if (ids->rank() == 1 && offsets->rank() == 1 &&
        (!each.IsKnown() || SizesAgree(offsets->shape[0], queries) ||
         offsets->shape[0] == queries + 1))
      return;
    Fail(Code::kShape,
         "{} has ids {} and offsets {}, but needs flat ids, and an offset for each of {} queries",
         name, ids->shape, offsets->shape, each);
  }
  Shape lists;
  lists.Append(ids->shape, 0, std::max(ids->rank() - 1, 0));
  if (ids->rank() == 1 || (ids->rank() > 1 && ShapesAgree(lists, each))) return;
  Fail(Code::kShape, "{} has shape {}, but needs one list of ids, or one for each of {} queries",
       name, ids->shape, each);
}

void PlanSearch(const Call& call, Plan& plan) {
  const Shape table = TableShape(call, kTable);
  const Shape& queries = call[1].shape;
  const int last = queries.rank() - 1;
  if (table.rank() != 2 || last < 0 || !SizesAgree(table[1], queries[last])) {
    Fail(Code::kShape, "table has shape {} and queries {}, but they need [rows, d] and [..., d]",
         table, queries);
  }
  Shape pairs = queries;
  pairs[last] = table[0];
  if (const Tensor* mask = call.Optional(kMaskSlot); mask != nullptr &&
                                                     !ShapesAgree(mask->shape, {table[0]}) &&
                                                     !ShapesAgree(mask->shape, pairs)) {
    Fail(Code::kShape,
         "mask has shape {}, but needs one value for each row of {}, or {} for each query and row",
         mask->shape, table, pairs);
  }
  Shape each;
  each.Append(queries, 0, last);
  CheckIds(call, kAmongSlot, "among", each);
  CheckIds(call, kExcludeSlot, "exclude", each);
  plan.split = {queries.Count(0, last), table.Count(0, 1), table.Count(1)};
}

void PlanNearest(const Call& call, Plan& plan) {
  PlanSearch(call, plan);
  const int64_t k = call.attrs.Integer(kK);
  if (k < 0) Fail(Code::kArgument, "k is {}, but must be at least 0", k);
  plan.shape() = call[1].shape;
  plan.shape()[call[1].rank() - 1] = k;
  plan.shape(1) = plan.shape();
}

Metric MetricOfWithin(const Call& call) { return call.attrs.Choice(kMetric, Metric::kL2); }

void PlanWithin(const Call& call, Plan& plan) {
  PlanSearch(call, plan);
  const double radius = call.attrs.Number(kRadius);
  if (std::isnan(radius)) Fail(Code::kArgument, "radius is NaN, but must be a number");
  if (radius < 0 && MetricOfWithin(call) == Metric::kL2)
    Fail(Code::kArgument, "radius is negative, but a distance must be at least 0");
  if (const int64_t limit = call.attrs.Integer(kLimit); limit < 0)
    Fail(Code::kArgument, "limit is {}, but must be at least 0", limit);
  plan.shape(0) = plan.shape(1) = plan.shape(2) = {kUnknown};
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

// A Search, and the tensors and lists that it refers to.
class PreparedSearch {
 public:
  PreparedSearch(const Call& call, const Plan& plan, Metric metric, int64_t limit)
      : coded_(CodesOf(call, kTable)),
        search_{.table = call[0],
                .coded = coded_.get(),
                .queries = queries_,
                .filter = filter_,
                .width = plan.split.inner,
                .query_count = plan.split.outer,
                .metric = metric,
                .limit = static_cast<size_t>(std::min<int64_t>(limit, INT32_MAX))} {
    const auto [count, rows, width] = plan.split;
    const bool normalizes =
        metric == Metric::kCosine && plan.dtype() == DType::kFloat32 && call[1].size() > 0;
    queries_ = normalizes ? UnitQueries(call[1], count, width) : Cast(call[1], plan.dtype());
    filter_.rows = rows;
    if (const Tensor* const mask = call.Optional(kMaskSlot)) {
      mask_ = Cast(*mask, DType::kBool);
      filter_.mask = mask_.data();
      filter_.is_mask_shared = mask_.rank() == 1;
    }
    const auto lists_at = [&](size_t slot, const char* name) {
      if (call.Optional(slot) == nullptr) return QueryLists{};
      return ListRows(call[slot], call.Optional(slot + 1), name, plan.split.outer, filter_.rows,
                      call.attrs.bounds());
    };
    filter_.among = lists_at(kAmongSlot, "among");
    filter_.exclude = lists_at(kExcludeSlot, "exclude");
  }

  Search& search() { return search_; }

 private:
  CodedRows coded_;
  Tensor queries_;
  Tensor mask_;
  RowFilter filter_;
  Search search_;
};

void RunNearest(const Call& call, const Plan& plan, Tensor* outputs) {
  const Tensor& values = outputs[0].Writable();
  auto* const indices = outputs[1].Writable().data<uint32_t>();
  if (values.size() == 0) return;
  PreparedSearch prepared(call, plan, call.attrs.Choice(kMetric, Metric::kDot),
                          call.attrs.Integer(kK));
  NearestRows(prepared.search(), values, indices);
}

void RunWithin(const Call& call, const Plan& plan, Tensor* outputs) {
  const Metric metric = MetricOfWithin(call);
  PreparedSearch prepared(call, plan, metric, call.attrs.Integer(kLimit, INT32_MAX));
  // The radius is rounded as the values are, as it would be in a comparison with them.
  double radius = call.attrs.Number(kRadius);
  if (const auto rounded = static_cast<float>(radius);
      plan.dtype() == DType::kFloat32 && std::isfinite(rounded))
    radius = rounded;
  prepared.search().floor = metric == Metric::kL2 ? -radius : radius;
  const Neighbours neighbours = RowsWithin(prepared.search());
  outputs[0] = neighbours.values;
  outputs[1] = neighbours.rows;
  outputs[2] = neighbours.queries;
}

constexpr std::initializer_list<Input> kSearchInputs = {
    {"table"},
    {"queries", Role::kQuery},
    {"mask", Role::kCondition, Arity::kOptional},
    kScalesInput,
    kBiasesInput,
    {"among", Role::kIndices, Arity::kOptional},
    {"amongOffsets", Role::kIndices, Arity::kOptional},
    {"exclude", Role::kIndices, Arity::kOptional},
    {"excludeOffsets", Role::kIndices, Arity::kOptional}};

constexpr OpDef kOps[] = {
    {.name = "nearest",
     .inputs = kSearchInputs,
     .outputs = {{"values", ScoreType}, {"indices", Int32Type}},
     .required = SetOf(kK),
     .optional = SetOf(kMetric, kBits, kBounds),
     .plan = PlanNearest,
     .run = RunNearest},
    {.name = "within",
     .inputs = kSearchInputs,
     .outputs = {{"values", ScoreType}, {"from", Int32Type}, {"to", Int32Type}},
     .required = SetOf(kRadius),
     .optional = SetOf(kMetric, kLimit, kBits, kBounds),
     .traits = Traits(Trait::kShapeFromValues),
     .plan = PlanWithin,
     .run = RunWithin},
};

}  // namespace

OpTable NearestOps() { return kOps; }

}  // namespace strew
