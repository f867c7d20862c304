// histogram, whose plan fills `reduce`. Also histogramCells, which gives the cell that each point
// falls in, for the gradient of the weights.
#include "indexing/histogram.h"

#include "core/error.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "ops/grids.h"
#include "ops/integer_totals.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/run.h"
#include "ops/segments.h"

namespace strew {
namespace {

using enum Attr;

constexpr Input kEdgesInput = {"edges", Role::kSetting, Arity::kOptional};
constexpr size_t kWeightsSlot = 1;
// In both ops the edges come right after the mask.
constexpr size_t kMaskSlot = 2;
constexpr size_t kMaskSlotOfCells = 1;

void RequireOneForEachPoint(const Call& call, size_t slot, const char* name) {
  const Tensor* const given = call.Optional(slot);
  if (given != nullptr && !ShapesAgree(given->shape, {call[0].shape[0]})) {
    Fail(Code::kShape, "{} has shape {}, but needs one for each of points, of shape {}", name,
         given->shape, call[0].shape);
  }
}

// PlanGrid, and the check of the mask.
bool PlanPoints(const Call& call, size_t mask_slot, Shape& shape) {
  const bool has_rank = PlanGrid(call[0].shape, call.attrs, call.Optional(mask_slot + 1), shape);
  RequireOneForEachPoint(call, mask_slot, "mask");
  return has_rank;
}

// The grid and the points of a call, in the forms that indexing/histogram.h takes.
struct Binning {
  Binning(const Call& call, size_t mask_slot)
      : grid(call[0].shape, call.attrs, call.Optional(mask_slot + 1)),
        mask(call.Optional(mask_slot) != nullptr ? Cast(call[mask_slot], DType::kBool) : Tensor()),
        points{call[0], mask.storage ? mask.data() : nullptr} {}

  PlannedGrid grid;
  Tensor mask;
  MaskedPoints points;
};

DType HistogramType(const Call& call) {
  const Tensor* weights = call.Optional(kWeightsSlot);
  return weights != nullptr ? TotalType(call, weights->dtype)
                            : TotalType(call, DType::kInt32, Reduce::kSum);
}

void PlanHistogram(const Call& call, Plan& plan) {
  plan.has_open_rank = !PlanPoints(call, kMaskSlot, plan.shape());
  const Tensor* weights = call.Optional(kWeightsSlot);
  if (weights == nullptr && call.attrs.Choice(kReduce, Reduce::kSum) != Reduce::kSum) {
    Fail(Code::kArgument, "without weights it counts, so reduce must be 'sum'");
  }
  RequireOneForEachPoint(call, kWeightsSlot, "weights");
  plan.reduce = ReduceOf(call.attrs, Reduce::kSum, plan.dtype());
  FillOf(call.attrs, plan.dtype());
}

void FillGrid(const Call& call, const Plan& plan, Tensor& output, OverflowWatch* watch) {
  const Binning binning(call, kMaskSlot);
  const Element fill = FillOf(call.attrs, plan.dtype());
  const bool fills = fill != 0 || plan.reduce != Reduce::kSum;
  Weighed cells;
  if (call.Optional(kWeightsSlot) != nullptr) {
    cells = WeighPoints(binning.grid, plan.shape(), binning.points, call[kWeightsSlot], plan.reduce,
                        plan.dtype(), fills, watch);
  } else {
    cells.values = cells.counts = CountPoints(binning.grid, plan.shape(), binning.points);
  }
  if (plan.reduce == Reduce::kMean) Combine(Binary::kDiv, cells.values, cells.counts, cells.values);
  cells.values = Cast(cells.values, plan.dtype());
  const Tensor filler = fills ? Filled(plan.dtype(), {}, fill) : Tensor();
  output = fills ? Invoke("where", {&cells.counts, &cells.values, &filler}) : cells.values;
}

void RunHistogram(const Call& call, const Plan& plan, Tensor* outputs) {
  // Counts need no overflow check, since the number of points itself fits in int32.
  if (call.Optional(kWeightsSlot) == nullptr) return FillGrid(call, plan, outputs[0], nullptr);
  RunTotals(FillGrid, {call[kWeightsSlot].dtype, call[kWeightsSlot].size(), kWeightsSlot}, call,
            plan, outputs[0]);
}

void PlanHistogramCells(const Call& call, Plan& plan) {
  Shape grid;
  PlanPoints(call, kMaskSlotOfCells, grid);
  plan.shape() = {call[0].shape[0]};
}

void RunHistogramCells(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  const Binning binning(call, kMaskSlotOfCells);
  FindCellsOf(binning.grid, binning.points, 0, outputs[0].size(),
              outputs[0].Writable().data<uint32_t>());
}

constexpr OpDef kOps[] = {
    {.name = "histogram",
     .inputs = {{"points", Role::kExact},
                {"weights", Role::kData, Arity::kOptional},
                kMaskInput,
                kEdgesInput},
     .outputs = kResult<HistogramType>,
     .optional =
         SetOf(kBins, kRange, kLoneBins, kLoneRange, kReduce, kFill, kFillRemainder, kDType),
     .plan = PlanHistogram,
     .run = RunHistogram},
    {.name = "histogramCells",
     .inputs = {{"points", Role::kExact}, kMaskInput, kEdgesInput},
     .outputs = kResult<Int32Type>,
     .optional = SetOf(kBins, kRange, kLoneBins, kLoneRange),
     .traits = Traits(Trait::kInternal),
     .plan = PlanHistogramCells,
     .run = RunHistogramCells},
};

}  // namespace

OpTable HistogramOps() { return kOps; }

}  // namespace strew
