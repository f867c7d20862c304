#include "graph/fusion.h"

#include <algorithm>

#include "graph/operation.h"
#include "ops/fill.h"
#include "ops/map.h"
#include "ops/scatter_rows.h"

namespace strew {
namespace {

// A bag is summed in order, so a longer one goes in pieces to stay as accurate as `sum` is.
constexpr size_t kLongestBag = 256;

bool IsAxisReduction(const OpDef& op) { return IsOneOf(op.name, "sum mean"); }
bool HasTarget(const OpDef& op) { return IsOneOf(op.name, "scatter scatterNdUpdate"); }

Start StartOf(const OpDef& op, const Call& call) {
  if (!HasTarget(op)) return Start::kFill;
  return call.attrs.Flag(Attr::kIncludeSelf, true) ? Start::kSelf : Start::kOverwrite;
}

bool IsOneTable(const Addressing& addressing) {
  return addressing.batches == 1 && addressing.planes == 1;
}

// Whether each index is itself a row number.
bool IsDirect(const Addressing& addressing) {
  return addressing.depth == 1 && addressing.base.rank == 0;
}

bool IsReduced(const Call& call, int axis, int rank) {
  if (!call.attrs.Has(Attr::kAxes)) return true;
  return std::ranges::any_of(call.attrs.List(Attr::kAxes),
                             [&](int64_t given) { return given == axis || given == axis - rank; });
}

int64_t AsSize(size_t count) { return static_cast<int64_t>(count); }

}  // namespace

int ReducedInput(const OpDef& op) {
  if (HasTarget(op)) return 2;
  if (IsOneOf(op.name, "scatterNd")) return 1;
  return IsOneOf(op.name, "segmentReduce gatherGrad gatherNdGrad sum mean") ? 0 : kNone;
}

void Chain::NoteGather(const Call& call, const Plan& plan) {
  table_ = call[0];
  indices_ = call[1];
  addressing_ = plan.index;
  bounds_ = call.attrs.bounds();
  rows_.has_skips = bounds_ == Bounds::kSkip;
  gathered_ = plan.shapes[0];
  row_axis_ = gathered_.rank() - (table_.rank() - addressing_.first_axis - addressing_.depth);
}

void Chain::NoteScale(const Call& call, int chained_input) {
  weights_ = call[1 - chained_input];
  has_weights_ = true;
}

void Chain::ResolveIndices() { rows_ = ResolveRows(indices_, "indices", addressing_, bounds_); }

// Whether the product has the gathered shape and dtype, and one factor for each whole row.
bool Chain::HasRowWeights() const {
  const int within_row = std::min(gathered_.rank() - row_axis_, weights_.rank());
  return Promote(table_.dtype, weights_.dtype) == table_.dtype &&
         Broadcast(gathered_, weights_.shape) == gathered_ &&
         weights_.shape.Count(weights_.rank() - within_row) == 1;
}

Tensor Chain::RowWeights() const {
  Shape shape = gathered_;
  for (int axis = row_axis_; axis < shape.rank(); ++axis) shape[axis] = 1;
  Tensor weights = Cast(weights_, table_.dtype);
  if (weights.size() != shape.Count()) {
    weights = Invoke("broadcastTo", {&weights}, Attrs().SetList(Attr::kShape, shape));
  }
  return weights.As({AsSize(shape.Count())});
}

Shape Chain::BaggedShape(const Call& call) const {
  Shape shape = gathered_;
  for (int axis = row_axis_; axis-- > 0 && IsReduced(call, axis, shape.rank());) shape[axis] = 1;
  return shape;
}

Fusion Chain::Choose(const OpDef& op, const Call& call, const Plan& plan) const {
  const bool fits = IsOneTable(addressing_) && gathered_.Count() > 0 && table_.size() > 0 &&
                    addressing_.picks <= kMaxDim && addressing_.rows <= kMaxDim &&
                    addressing_.width <= kMaxDim && plan.dtype == table_.dtype;
  if (!fits || (has_weights_ && !HasRowWeights())) return Fusion::kSeparate;
  // A skipped index gathers zeros, whereas the kernels leave its row out. Only a plain sum is the
  // same either way: a weight may be infinite, and a row that gets nothing gets the fill.
  if (rows_.has_skips) {
    const bool is_plain_sum =
        !has_weights_ && (plan.reduce == Reduce::kSum || IsAxisReduction(op)) &&
        StartOf(op, call) != Start::kOverwrite && call.attrs.Number(Attr::kFill) == 0;
    if (!is_plain_sum) return Fusion::kSeparate;
  }
  if (IsAxisReduction(op)) {
    return BaggedShape(call) == gathered_ ? Fusion::kSeparate : Fusion::kBags;
  }
  return IsOneTable(plan.index) && plan.index.width == addressing_.width ? Fusion::kEdges
                                                                         : Fusion::kSeparate;
}

bool Chain::HasEagerForm(const OpDef& op, const Call& call, const Plan& plan) const {
  if (!IsDirect(addressing_) || (has_weights_ && weights_.size() != addressing_.picks))
    return false;
  if (IsAxisReduction(op)) {
    return BaggedShape(call).Count() == plan.shapes[0].Count() &&
           gathered_.Count() / plan.shapes[0].Count() <= kLongestBag &&
           !(rows_.has_skips && plan.reduce == Reduce::kMean);
  }
  const Start start = StartOf(op, call);
  return IsDirect(plan.index) && call.attrs.bounds() == bounds_ &&
         (start == Start::kFill || (start == Start::kSelf && plan.reduce == Reduce::kSum));
}

Tensor Chain::RunEdges(const OpDef& op, const Call& call, const Plan& plan) const {
  const Element fill = FillOf(call.attrs, plan.dtype);
  const Rows to = ResolveRows(call[IsOneOf(op.name, "scatterNd") ? 0 : 1],
                              IsOneOf(op.name, "segmentReduce") ? "ids" : "indices", plan.index,
                              call.attrs.bounds());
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

Tensor Chain::RunBags(const OpDef& op, const Call& call, const Plan& plan) const {
  Shape shape = BaggedShape(call);
  const size_t bags = shape.Count(0, row_axis_);
  const size_t length = addressing_.picks / bags;
  const size_t pieces = (length + kLongestBag - 1) / kLongestBag;
  shape[row_axis_ - 1] = AsSize(pieces);

  const Tensor offsets = Tensor::Allocate(DType::kUint32, {AsSize(bags * pieces)});
  for (size_t piece = 0; piece < bags * pieces; ++piece) {
    offsets.data<uint32_t>()[piece] =
        static_cast<uint32_t>(piece / pieces * length + piece % pieces * kLongestBag);
  }
  const Tensor table = table_.As({AsSize(addressing_.rows), AsSize(addressing_.width)});
  const Tensor ids{{AsSize(addressing_.picks)},
                   rows_.owned ? DType::kUint32 : indices_.dtype,
                   rows_.owned ? rows_.owned : indices_.storage};
  // Float32 weights make the sums of a float16 table float32, so that they are rounded only once.
  const DType wide = ComputeType(table.dtype);
  Tensor weights;
  if (has_weights_) {
    weights = Cast(RowWeights(), wide);
  } else if (wide != table.dtype) {
    weights = Filled(wide, ids.shape, ElementOf(1, wide));
  }
  Tensor sums =
      Invoke("embeddingBag", {&table, &ids, &offsets, weights.storage ? &weights : nullptr},
             Attrs().Set(Attr::kBounds, Bounds::kSkip))
          .As(shape);

  const size_t count = plan.shapes[0].Count();
  if (sums.size() != count) sums = Invoke("sum", {&sums}, call.attrs);
  if (plan.reduce == Reduce::kMean) {
    const size_t terms = gathered_.Count() / count;
    const Tensor divisor = Filled(wide, {}, ElementOf(static_cast<double>(terms), wide));
    sums = Invoke("div", {&sums, &divisor});
  }
  return Cast(sums, plan.dtype).As(plan.shapes[0]);
}

Tensor Chain::Materialize() const {
  Tensor gathered = Tensor::Allocate(table_.dtype, gathered_);
  GatherRows(table_, rows_, addressing_, gathered);
  return has_weights_ ? Invoke("mul", {&gathered, &weights_}) : gathered;
}

}  // namespace strew
