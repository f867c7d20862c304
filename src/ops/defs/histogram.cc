// histogram, whose plan fills `reduce`. Also histogramCells, which gives the cell that each point
// falls in, for the gradient of the weights.
#include "indexing/histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "ops/integer_totals.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/run.h"

namespace strew {
namespace {

using enum Attr;

void CheckAxis(int axis, int64_t bins, double low, double high) {
  if (bins < 1) Fail(Code::kArgument, "axis {} has {} bins, but needs at least 1", axis, bins);
  if (!(low < high) || !std::isfinite(high - low)) {
    Fail(Code::kArgument, "the range of axis {} must be finite, with low below high", axis);
  }
  // With bins at least this wide, rounding cannot move an edge by as much as half a bin.
  const double least_step = std::max(std::max(-low, high) * 0x1p-48, 0x1p-1000);
  if ((high - low) / static_cast<double>(bins) < least_step) {
    Fail(Code::kArgument, "the range of axis {} is too narrow for {} bins", axis, bins);
  }
}

// Builds the grid from the attributes, and appends its sizes to `shape`. The grid has rank 0 if its
// rank depends on a size that is not known yet.
Grid GridOf(const Call& call, Shape& shape) {
  const Shape& points = call[0].shape;
  const int64_t coordinates = points.rank() == 1 ? 1 : points.rank() == 2 ? points[1] : 0;
  if (coordinates != kUnknown && (coordinates < 1 || coordinates > kMostGridAxes)) {
    Fail(Code::kShape, "points has shape {}, but must be [n], or [n, d] with d from 1 to {}",
         points, kMostGridAxes);
  }
  const Dims& bins = call.attrs.List(kBins);
  const Dims& ends = call.attrs.List(kRange);
  const int bins_step = call.attrs.Flag(kLoneBins) ? 0 : 1;
  const int ends_step = call.attrs.Flag(kLoneRange) ? 0 : 2;
  const int64_t listed = bins_step > 0 ? bins.rank() : ends_step > 0 ? ends.rank() / 2 : kUnknown;
  const int64_t rank = KnownOf(coordinates, listed);
  Grid grid;
  if (rank == kUnknown) return grid;
  grid.rank = static_cast<int>(std::clamp<int64_t>(rank, 1, kMostGridAxes));
  if (bins.rank() != (bins_step > 0 ? grid.rank : 1) ||
      ends.rank() != (ends_step > 0 ? 2 * grid.rank : 2)) {
    Fail(Code::kShape,
         "points of shape {} need a count in bins and a pair in range for each axis, but got {} "
         "and {}",
         points, bins.rank(), ends.rank() / 2);
  }
  for (int axis = 0; axis < grid.rank; ++axis) {
    const int64_t count = bins[axis * bins_step];
    const auto low = std::bit_cast<double>(ends[axis * ends_step]);
    const auto high = std::bit_cast<double>(ends[axis * ends_step + 1]);
    CheckAxis(axis, count, low, high);
    grid.axes[axis] = {low, high, static_cast<uint32_t>(count)};
    shape.Append(count);
  }
  CheckShape(shape);
  CheckShape({static_cast<int64_t>(shape.Count())});  // A cell's number is an int32.
  grid.size = static_cast<uint32_t>(shape.Count());
  return grid;
}

Grid GridOf(const Call& call) {
  Shape shape;
  return GridOf(call, shape);
}

DType HistogramType(const Call& call) {
  const Tensor* weights = call.Optional(1);
  return weights != nullptr ? TotalType(call, weights->dtype)
                            : TotalType(call, DType::kInt32, Reduce::kSum);
}

void PlanHistogram(const Call& call, Plan& plan) {
  plan.has_open_rank = GridOf(call, plan.shape()).rank == 0;
  const Tensor* weights = call.Optional(1);
  if (weights == nullptr && call.attrs.Choice(kReduce, Reduce::kSum) != Reduce::kSum) {
    Fail(Code::kArgument, "without weights it counts, so reduce must be 'sum'");
  }
  if (weights != nullptr && !ShapesAgree(weights->shape, {call[0].shape[0]})) {
    Fail(Code::kShape, "weights has shape {}, but needs one for each of points, of shape {}",
         weights->shape, call[0].shape);
  }
  plan.reduce = ReduceOf(call.attrs, Reduce::kSum, plan.dtype());
  FillOf(call.attrs, plan.dtype());
}

void FillGrid(const Call& call, const Plan& plan, Tensor& output, OverflowWatch* watch) {
  const Grid grid = GridOf(call);
  const Element fill = FillOf(call.attrs, plan.dtype());
  const bool fills = fill != 0 || plan.reduce != Reduce::kSum;
  Weighed cells;
  if (call.Optional(1) != nullptr) {
    cells =
        WeighPoints(grid, plan.shape(), call[0], call[1], plan.reduce, plan.dtype(), fills, watch);
  } else {
    cells.values = cells.counts = CountPoints(grid, plan.shape(), call[0]);
  }
  if (plan.reduce == Reduce::kMean) Combine(Binary::kDiv, cells.values, cells.counts, cells.values);
  cells.values = Cast(cells.values, plan.dtype());
  const Tensor filler = fills ? Filled(plan.dtype(), {}, fill) : Tensor();
  output = fills ? Invoke("where", {&cells.counts, &cells.values, &filler}) : cells.values;
}

void RunHistogram(const Call& call, const Plan& plan, Tensor* outputs) {
  // Counts need no overflow check, since the number of points itself fits in int32.
  if (call.Optional(1) == nullptr) return FillGrid(call, plan, outputs[0], nullptr);
  RunTotals(FillGrid, {call[1].dtype, call[1].size(), 1}, call, plan, outputs[0]);
}

void PlanHistogramCells(const Call& call, Plan& plan) {
  GridOf(call);
  plan.shape() = {call[0].shape[0]};
}

void RunHistogramCells(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  FindCellsOf(GridOf(call), call[0], 0, outputs[0].size(), outputs[0].Writable().data<uint32_t>());
}

constexpr OpDef kOps[] = {
    {.name = "histogram",
     .inputs = {{"points", Role::kExact}, {"weights", Role::kData, Arity::kOptional}},
     .outputs = kResult<HistogramType>,
     .required = SetOf(kBins, kRange),
     .optional = SetOf(kLoneBins, kLoneRange, kReduce, kFill, kFillRemainder, kDType),
     .plan = PlanHistogram,
     .run = RunHistogram},
    {.name = "histogramCells",
     .inputs = {{"points", Role::kExact}},
     .outputs = kResult<Int32Type>,
     .required = SetOf(kBins, kRange),
     .optional = SetOf(kLoneBins, kLoneRange),
     .traits = Traits(Trait::kInternal),
     .plan = PlanHistogramCells,
     .run = RunHistogramCells},
};

}  // namespace

OpTable HistogramOps() { return kOps; }

}  // namespace strew
