#include "graph/fusion.h"

#include <algorithm>

#include "graph/operation.h"
#include "graph/shape_ops.h"
#include "ops/addressing.h"
#include "ops/fill.h"
#include "ops/gather_rows.h"
#include "ops/map.h"
#include "ops/scatter_rows.h"

namespace strew {
namespace {

// A bag is summed in order, so a longer one goes in pieces to stay as accurate as `sum` is.
constexpr size_t kLongestBag = 256;

bool IsAxisReduction(const OpDef& op) { return Is(op, "sum mean"); }
bool HasTarget(const OpDef& op) { return Is(op, "scatter scatterNdUpdate scatterElements"); }

Start StartOf(const OpDef& op, const Call& call) {
  if (!HasTarget(op)) return Start::kFill;
  return call.attrs.Flag(Attr::kIncludeSelf, true) ? Start::kSelf : Start::kOverwrite;
}

bool IsOneTable(const Addressing& addressing) {
  return addressing.batches == 1 && addressing.planes == 1;
}

// Whether each index is itself a row number.
bool IsDirect(const Addressing& addressing) {
  return addressing.depth == 1 && addressing.sizes[0] == addressing.rows;
}

bool IsReduced(const Call& call, int axis, int rank) {
  if (!call.attrs.Has(Attr::kAxes)) return true;
  return std::ranges::any_of(call.attrs.List(Attr::kAxes),
                             [&](int64_t given) { return given == axis || given == axis - rank; });
}

int64_t AsSize(size_t count) { return static_cast<int64_t>(count); }

}  // namespace

Part PartOf(const OpDef& op) {
  if (Is(op, "gather gatherNd")) return Part::kGather;
  if (IsView(op) || Is(op, "mul slice cast")) return Part::kPass;
  if (Is(op, "broadcastTo")) return Part::kSpread;
  const bool reduces = Is(op, "scatterNd segmentReduce gatherGrad gatherNdGrad sum mean");
  return reduces || HasTarget(op) ? Part::kReduce : Part::kAlone;
}

int ReducedInput(const OpDef& op) {
  if (HasTarget(op)) return 2;
  return Is(op, "scatterNd") ? 1 : 0;
}

bool Chain::Defer(Part part, const OpDef& op, const Call& call, const Plan& plan,
                  int chained_input) {
  const Shape& shape = plan.shapes[0];
  if (part == Part::kSpread) {
    has_column_ = shape.Count() > 0 && call[0].rank() == shape.rank() && shape.rank() > 0 &&
                  call[0].shape[0] == shape[0] && call[0].shape.Count(1) == 1;
    if (has_column_) column_ = call[0];
    return has_column_;
  }
  if (part == Part::kGather) {
    addressing_ = plan.index;
    is_open_ = IsOneTable(addressing_) && shape.Count() > 0 && call[0].size() > 0 &&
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
  if (plan.dtype != table_.dtype || plan.shapes[0].Count() != shape_.Count()) return false;
  // A slice of the same size may still run backwards.
  if (Is(op, "slice")) return plan.offset == 0;
  if (!Is(op, "mul")) return true;

  const Tensor& weights = call[1 - chained_input];
  const Shape& shape = plan.shapes[0];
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
  if (!is_open_ || plan.dtype != table_.dtype) return Fusion::kSeparate;
  // A skipped index gathers zeros, whereas the kernels leave its row out. Only a plain sum is the
  // same either way: a weight may be infinite, and a row that gets nothing gets the fill.
  if (rows_.has_skips) {
    const bool is_plain_sum =
        !has_weights_ && (plan.reduce == Reduce::kSum || IsAxisReduction(op)) &&
        StartOf(op, call) != Start::kOverwrite && call.attrs.Number(Attr::kFill) == 0;
    if (!is_plain_sum) return Fusion::kSeparate;
  }
  if (IsAxisReduction(op)) return BaggedShape(call) == shape_ ? Fusion::kSeparate : Fusion::kBags;
  return IsOneTable(plan.index) && plan.index.width == addressing_.width ? Fusion::kEdges
                                                                         : Fusion::kSeparate;
}

bool Chain::HasEagerForm(const OpDef& op, const Call& call, const Plan& plan) const {
  if (!IsDirect(addressing_) || (has_weights_ && weights_.size() != addressing_.picks)) {
    return false;
  }
  if (IsAxisReduction(op)) {
    return BaggedShape(call).Count() == plan.shapes[0].Count() &&
           shape_.Count() / plan.shapes[0].Count() <= kLongestBag &&
           !(rows_.has_skips && plan.reduce == Reduce::kMean);
  }
  const Start start = StartOf(op, call);
  return IsDirect(plan.index) && call.attrs.bounds() == bounds_ &&
         (has_column_ || !Is(op, "scatterElements")) &&
         (start == Start::kFill || (start == Start::kSelf && plan.reduce == Reduce::kSum));
}

Tensor Chain::RunEdges(const OpDef& op, const Call& call, const Plan& plan) const {
  const Element fill = FillOf(call.attrs, plan.dtype);
  const Rows to =
      ResolveRows(call[Is(op, "scatterNd") ? 0 : 1], Is(op, "segmentReduce") ? "ids" : "indices",
                  plan.index, call.attrs.bounds());
  const Tensor weights = has_weights_ ? RowWeights() : Tensor();
  Tensor target = HasTarget(op) ? Copy(call[0]) : AllocateOutput(plan);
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
  Shape shape = BaggedShape(call);
  const size_t length = addressing_.picks / shape.Count(0, row_axis);
  shape[row_axis - 1] = AsSize((length + kLongestBag - 1) / kLongestBag);

  Rows pieces = Rows::Allocate(addressing_.picks);
  pieces.groups_cheaply = true;
  uint32_t piece = 0;
  for (size_t pick = 0, in_bag = 0; pick < pieces.count; ++pick) {
    pieces.owned.data<uint32_t>()[pick] = piece;
    if (++in_bag == length) in_bag = 0;
    if (in_bag % kLongestBag == 0) ++piece;
  }
  Addressing into;
  into.rows = piece;
  into.picks = addressing_.picks;
  into.width = addressing_.width;
  // The sums of a float16 table stay float32, so that they are rounded only once.
  const DType wide = ComputeType(plan.dtype);
  const Tensor weights = has_weights_ ? RowWeights() : Tensor();
  Tensor sums = Tensor::Allocate(wide, shape);
  ScatterRows({table_, into, &pieces, &rows_, has_weights_ ? &weights : nullptr}, sums);

  const size_t count = plan.shapes[0].Count();
  if (sums.size() != count) sums = Invoke("sum", {&sums}, call.attrs);
  if (plan.reduce == Reduce::kMean) {
    const size_t terms = shape_.Count() / count;
    const Tensor divisor = Filled(wide, {}, ElementOf(static_cast<double>(terms), wide));
    sums = Invoke("div", {&sums, &divisor});
  }
  sums.shape = plan.shapes[0];
  return Cast(sums, plan.dtype);
}

Tensor Chain::Materialize() const {
  Tensor rows = Tensor::Allocate(table_.dtype, has_weights_ ? weighted_ : shape_);
  GatherRows(table_, rows_, addressing_, rows);
  if (has_weights_) rows = Invoke("mul", {&rows, &weights_});
  rows.shape = shape_;
  return rows;
}

}  // namespace strew
