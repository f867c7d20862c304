#include "graph/simplify.h"

#include <utility>

#include "graph/gathered_tables.h"
#include "graph/transposed_columns.h"
#include "ops/integer_totals.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

// Has a step read the source of each view directly. Its ports keep the views' shapes.
void ReadThroughViews(StageBuilder& builder, Step& step) {
  for (Port& port : step.inputs) {
    const Step* producer = port.slot != kNone ? builder[port.slot].producer : nullptr;
    if (producer != nullptr && producer->is_absorbed) port.slot = producer->inputs[0].slot;
  }
  step.is_absorbed = IsView(step);
}

// The broadcast step that produces `port`, or null. It is null too if `port` reshapes the result.
Step* BroadcastOf(StageBuilder& builder, const Port& port) {
  Step* const producer = builder[port.slot].producer;
  const bool repeats = producer != nullptr && producer->Is(kBroadcast) && port.tensor.size() > 0;
  return repeats && producer->plan.shape() == port.tensor.shape ? producer : nullptr;
}

bool RepeatsOnlyKeptColumns(const Step& reduction, const Shape& source) {
  Shape columns = reduction.inputs[0].tensor.shape;
  const Walk& walk = reduction.plan.walks[0];
  return columns.rank() > 0 && std::exchange(columns[columns.rank() - 1], 1) > 1 &&
         columns == source && walk.strides[0][walk.rank - 1] != 0;
}

// Moves an explicit broadcast past the element-wise op or reduction that reads it, which then works
// on the smaller tensor. Exporters often expand a mask, and then cast, multiply and count it.
void DelayBroadcasts(StageBuilder& builder, Step& step) {
  const bool reduces = step.Is(kReducesAxes);
  if (!(reduces || step.Is(kElementwise)) || step.result().size() == 0) return;
  const Shape shape = step.plan.shape();
  for (Port& port : step.inputs) {
    Step* const broadcast = BroadcastOf(builder, port);
    if (broadcast == nullptr) continue;
    const Port& source = broadcast->inputs[0];
    // A reduction needs every copy along the axes that it reduces. So the broadcast can only move
    // past it if it repeats nothing but the last axis, and the reduction keeps that axis.
    if (reduces && !RepeatsOnlyKeptColumns(step, source.tensor.shape)) return;
    broadcast->is_absorbed = true;
    port = source;
    StageBuilder::Replan(step);
  }
  if (step.plan.shape().Count() == shape.Count()) return;
  const Port narrow = builder.InsertCopy(step);
  builder[narrow.slot].stands_for = step.outputs[0].slot;
  step.note.members.clear();
  StageBuilder::Become(step, "broadcastTo", {narrow}, Attrs().SetList(kShape, shape));
}

// PyTorch exports a scatter of rows as a scatter of elements, whose indices are one column that is
// broadcast. This turns it back into a scatter of rows.
void ScatterByColumn(StageBuilder& builder, Step& step) {
  if (!step.Is(kScatter) || !step.Is(kByElement) || !step.Is(kUpdatesInput)) return;
  Step* const broadcast = BroadcastOf(builder, step.inputs[1]);
  const Shape& cells = step.inputs[1].tensor.shape;
  if (broadcast == nullptr) return;
  const Port& column = broadcast->inputs[0];
  const Shape& table = step.result().shape;
  if (step.plan.index.first_axis != 0 || cells.Count(1) != table.Count(1) ||
      column.tensor.rank() != cells.rank() || column.tensor.shape[0] != cells[0] ||
      column.tensor.shape.Count(1) != 1) {
    return;
  }
  StageBuilder::Absorb(step, *broadcast);
  Attrs attrs = (*StepCall(step)).attrs;
  StageBuilder::Become(step, "scatter",
                       {step.inputs[0], Reshaped(column, {cells[0]}), step.inputs[2]},
                       attrs.Set(kAxis, 0));
}

// Rewrites `a + scatter into zeros` as a scatter into `a`. A table's gradient is a sum of such
// scatters, which then need no table of zeros each.
void ScatterIntoAddend(StageBuilder& builder, Step& step) {
  const Tensor& sum = step.result();
  if (!step.Is(kSum) || ComputeType(sum.dtype) != sum.dtype) return;
  for (const Port& addend : step.inputs) {
    if (addend.tensor.dtype != sum.dtype || addend.tensor.size() != sum.size()) return;
  }
  for (const int slot : {1, 0}) {
    Step* scatter = builder.SoleProducer(step.inputs[slot]);
    if (scatter == nullptr || !scatter->IsPlainScatter() || scatter->Is(kUpdatesInput)) continue;
    const Addressing& rows = scatter->plan.index;
    const Attrs& attrs = (*StepCall(*scatter)).attrs;
    if (scatter->plan.reduce != Reduce::kSum || FillOf(attrs, sum.dtype) != 0 ||
        !IsPlainTable(rows) || !rows.IsIndexTheRow() || rows.picks >= rows.rows) {
      continue;
    }
    const size_t indices = IndexInput(*scatter->def);
    const Port& updates = scatter->inputs[1 - indices];
    // A scatter wraps, so it cannot stand in for a total that has to be exact.
    const bool is_exact = IsTotal(*scatter->def) && MustBeExact(*StepCall(*scatter), scatter->plan);
    if (updates.tensor.dtype != sum.dtype || is_exact) continue;
    StageBuilder::Absorb(step, *scatter);
    return StageBuilder::Become(
        step, "scatter",
        {Reshaped(step.inputs[1 - slot], ShapeOf({rows.rows, rows.width})),
         Reshaped(scatter->inputs[indices], ShapeOf({rows.picks})),
         updates.tensor.rank() > 0 ? Reshaped(updates, ShapeOf({rows.picks, rows.width}))
                                   : updates},
        Attrs().Set(kReduce, Reduce::kSum).Set(kBounds, attrs.bounds()));
  }
}

}  // namespace

bool IsView(const Step& step) {
  if (step.Is(kView)) return true;
  if (!step.Is(kMayPassThrough) && !step.Is(kBroadcast)) return false;
  // A slice of the same size may still be reversed, and then its offset is not 0.
  const Tensor& x = step.inputs[0].tensor;
  return x.dtype == step.result().dtype && x.size() == step.result().size() &&
         step.plan.offset == 0;
}

void Simplify(StageBuilder& builder) {
  builder.Rewrite([&](Step& step) { ReadThroughViews(builder, step); });
  builder.Rewrite([&](Step& step) { SkipTransposes(builder, step); });
  builder.Rewrite([&](Step& step) { GatherBeforeConverting(builder, step); });
  builder.Rewrite([&](Step& step) { DelayBroadcasts(builder, step); });
  builder.Rewrite([&](Step& step) {
    ScatterByColumn(builder, step);
    ScatterIntoAddend(builder, step);
  });
}

}  // namespace strew
