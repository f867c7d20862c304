#include "graph/fusion.h"

#include <algorithm>

#include "dense/fill.h"
#include "dense/map.h"
#include "indexing/addressing.h"
#include "indexing/bags.h"
#include "indexing/gather_rows.h"
#include "indexing/scatter_rows.h"
#include "kernels/totals.h"
#include "ops/rules.h"
#include "ops/run.h"

namespace strew {
namespace {

size_t IndexInput(const OpDef& op) {
  size_t slot = 0;
  while (op.input(slot).role != Role::kIndices) ++slot;
  return slot;
}

Start StartOf(const OpDef& op, const Call& call) {
  if (!op.Is(Trait::kUpdatesInput)) return Start::kFill;
  return call.attrs.Flag(Attr::kIncludeSelf, true) ? Start::kSelf : Start::kOverwrite;
}

bool IsReduced(const Call& call, int axis, int rank) {
  if (!call.attrs.Has(Attr::kAxes)) return true;
  return std::ranges::any_of(call.attrs.List(Attr::kAxes),
                             [&](int64_t given) { return given == axis || given == axis - rank; });
}

int64_t AsSize(size_t count) { return static_cast<int64_t>(count); }

}  // namespace

Part PartOf(const OpDef& op) {
  if (op.Is(Trait::kGather) && !op.Is(Trait::kByElement)) return Part::kGather;
  if (op.Is(Trait::kView) || op.Is(Trait::kProduct) || op.Is(Trait::kMayPassThrough)) {
    return Part::kPass;
  }
  if (op.Is(Trait::kBroadcast)) return Part::kSpread;
  return op.Is(Trait::kScatter) || op.Is(Trait::kSumsAxes) ? Part::kReduce : Part::kAlone;
}

int ReducedInput(const OpDef& op) {
  size_t slot = op.inputs.size() - 1;
  while (op.input(slot).role == Role::kIndices) --slot;
  return static_cast<int>(slot);
}

bool Chain::Defer(Part part, const OpDef& op, const Call& call, const Plan& plan,
                  int chained_input) {
  const Shape& shape = plan.shape();
  if (part == Part::kSpread) {
    has_column_ = shape.Count() > 0 && call[0].rank() == shape.rank() && shape.rank() > 0 &&
                  call[0].shape[0] == shape[0] && call[0].shape.Count(1) == 1;
    if (has_column_) column_ = call[0];
    return has_column_;
  }
  if (part == Part::kGather) {
    addressing_ = plan.index;
    // The kernels take a source of rank 0 for a lone update, and not for a table.
    is_open_ = addressing_.IsOneTable() && shape.Count() > 0 && call[0].size() > 0 &&
               call[0].rank() > 0 &&
               (addressing_.picks | addressing_.rows | addressing_.width) <= kMaxDim;
    if (!is_open_) return false;
    table_ = call[0];
    indices_ = call[1];
    bounds_ = call.attrs.bounds();
    rows_.has_skips = bounds_ == Bounds::kSkip;
  } else if (!is_open_ || !DeferPass(op, call, plan, chained_input)) {
    return false;
  }
  shape_ = shape;
  return true;
}

bool Chain::DeferPass(const OpDef& op, const Call& call, const Plan& plan, int chained_input) {
  if (plan.dtype() != table_.dtype || plan.shape().Count() != shape_.Count()) return false;
  // A slice of the same size may still run backwards.
  if (!op.Is(Trait::kProduct)) return plan.offset == 0;

  const Tensor& weights = call[1 - chained_input];
  const Shape& shape = plan.shape();
  const int within_row = std::min(shape.rank() - RowAxis(shape), weights.rank());
  if (has_weights_ || weights.shape.Count(weights.rank() - within_row) != 1) return false;
  weights_ = weights;
  weighted_ = shape;
  has_weights_ = true;
  return true;
}

void Chain::ResolveIndices() { rows_ = ResolveRows(indices_, "indices", addressing_, bounds_); }

bool Chain::AddressByColumn(const Call& call, Plan& plan) const {
  const Shape& target = call[0].shape;
  // The rounding of a mean depends on the width of its rows.
  if (plan.reduce == Reduce::kMean || call[2].rank() == 0) return false;
  if (plan.index.first_axis != 0 || call[1].shape.Count(1) != target.Count(1)) return false;
  plan.index = {};
  AddressAxis(target, {column_.shape[0]}, 0, 0, plan.index);
  return true;
}

int Chain::RowAxis(const Shape& shape) const {
  for (int axis = 0; axis <= shape.rank(); ++axis) {
    if (shape.Count(axis) == addressing_.width) return axis;
  }
  return 0;
}

Shape Chain::BaggedShape(const Call& call) const {
  Shape shape = shape_;
  for (int axis = RowAxis(shape) - 1; axis >= 0 && IsReduced(call, axis, shape.rank()); --axis) {
    shape[axis] = 1;
  }
  return shape;
}

Tensor Chain::RowWeights() const {
  Tensor weights = Cast(weights_, table_.dtype);
  if (weights.size() != addressing_.picks) {
    Shape shape = weighted_;
    for (int axis = RowAxis(shape); axis < shape.rank(); ++axis) shape[axis] = 1;
    // With no axis for the rows there is one weight, which fits any shape.
    if (weights.size() == 1) {
      weights.shape = {};
      shape = {AsSize(addressing_.picks)};
    }
    weights = Invoke("broadcastTo", {&weights}, Attrs().SetList(Attr::kShape, shape));
  }
  weights.shape = {AsSize(addressing_.picks)};
  return weights;
}

Fusion Chain::Choose(const OpDef& op, const Call& call, const Plan& plan) const {
  if (!is_open_ || plan.dtype() != table_.dtype) return Fusion::kSeparate;
  // A skipped index gathers zeros, whereas the kernels leave its row out. Only a plain sum is the
  // same either way: a weight may be infinite, and a row that gets nothing gets the fill.
  if (rows_.has_skips) {
    const bool is_plain_sum =
        !has_weights_ && (plan.reduce == Reduce::kSum || op.Is(Trait::kSumsAxes)) &&
        StartOf(op, call) != Start::kOverwrite && call.attrs.Number(Attr::kFill) == 0;
    if (!is_plain_sum) return Fusion::kSeparate;
  }
  if (op.Is(Trait::kSumsAxes))
    return BaggedShape(call) == shape_ ? Fusion::kSeparate : Fusion::kBags;
  return plan.index.IsOneTable() && plan.index.width == addressing_.width &&
                 plan.index.picks == addressing_.picks
             ? Fusion::kEdges
             : Fusion::kSeparate;
}

bool Chain::HasEagerForm(const OpDef& op, const Call& call, const Plan& plan) const {
  if (!addressing_.IsIndexTheRow() || (has_weights_ && weights_.size() != addressing_.picks)) {
    return false;
  }
  if (op.Is(Trait::kSumsAxes)) {
    return BaggedShape(call).Count() == plan.shape().Count() &&
           !(rows_.has_skips && plan.reduce == Reduce::kMean);
  }
  const Start start = StartOf(op, call);
  return plan.index.IsIndexTheRow() && call.attrs.bounds() == bounds_ &&
         (has_column_ || !op.Is(Trait::kByElement)) &&
         (start == Start::kFill || (start == Start::kSelf && plan.reduce == Reduce::kSum));
}

Tensor Chain::RunEdges(const OpDef& op, const Call& call, const Plan& plan) const {
  const Element fill = FillOf(call.attrs, plan.dtype());
  const size_t indices = IndexInput(op);
  const Rows to =
      ResolveRows(call[indices], op.input(indices).name, plan.index, call.attrs.bounds());
  const Tensor weights = has_weights_ ? RowWeights() : Tensor();
  Tensor target =
      op.Is(Trait::kUpdatesInput) ? Copy(call[0]) : Tensor::Allocate(plan.dtype(), plan.shape());
  ScatterRows({.source = table_,
               .addressing = plan.index,
               .to = &to,
               .from = &rows_,
               .weights = has_weights_ ? &weights : nullptr,
               .reduce = plan.reduce,
               .start = StartOf(op, call),
               .fill = fill},
              target);
  return target;
}

Tensor Chain::RunBags(const Call& call, const Plan& plan) const {
  const int row_axis = RowAxis(shape_);
  const Shape shape = BaggedShape(call);
  const size_t length = addressing_.picks / shape.Count(0, row_axis);
  const Tensor ids{{AsSize(addressing_.picks / length), AsSize(length)}, DType::kInt32, {}};
  const Rows bags = BagsOf(ids, nullptr, false);
  Addressing into;
  into.rows = addressing_.picks / length;
  into.picks = addressing_.picks;
  into.width = addressing_.width;
  // Sums stay wide until the end, so that they are rounded only once.
  const DType terms = ComputeType(plan.dtype());
  const bool goes_on = shape.Count() != plan.shape().Count();
  const bool is_exact_mean = plan.reduce == Reduce::kMean && into.width <= kWidestExactMean;
  const DType wide = IsFloat(terms) && (goes_on || is_exact_mean) ? DType::kFloat64 : terms;
  const Tensor weights = has_weights_ ? RowWeights() : Tensor();
  Tensor sums = Tensor::Allocate(wide, shape);
  ScatterRows({.source = table_,
               .addressing = into,
               .to = &bags,
               .from = &rows_,
               .weights = has_weights_ ? &weights : nullptr,
               .terms = terms},
              sums);

  const size_t count = plan.shape().Count();
  if (goes_on) sums = Invoke("sum", {&sums}, call.attrs);
  if (plan.reduce == Reduce::kMean) {
    const size_t each = shape_.Count() / count;
    const Tensor divisor = Filled(wide, {}, ElementOf(static_cast<double>(each), wide));
    sums = Invoke("div", {&sums, &divisor});
  }
  sums.shape = plan.shape();
  return Cast(sums, plan.dtype());
}

Tensor Chain::Materialize() const {
  Tensor rows = Tensor::Allocate(table_.dtype, has_weights_ ? weighted_ : shape_);
  GatherRows(table_, rows_, addressing_, rows);
  if (has_weights_) rows = Invoke("mul", {&rows, &weights_});
  rows.shape = shape_;
  return rows;
}

}  // namespace strew
