#include "graph/simplify.h"

#include <utility>

#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

void ReadThroughViews(Draft& draft, Step& step) {
  for (Port& port : step.inputs) {
    const Step* maker = port.slot != kNone ? draft[port.slot].maker : nullptr;
    if (maker != nullptr && maker->is_absorbed) port.slot = maker->inputs[0].slot;
  }
  step.is_absorbed = IsView(step);
}

// The explicit broadcast that gives `port` in its own shape, or null.
Step* BroadcastOf(Draft& draft, const Port& port) {
  Step* const maker = draft[port.slot].maker;
  const bool repeats = maker != nullptr && maker->Is(kBroadcast) && port.tensor.size() > 0;
  return repeats && maker->plan.shape() == port.tensor.shape ? maker : nullptr;
}

bool RepeatsOnlyKeptColumns(const Step& reduction, const Shape& source) {
  Shape columns = reduction.inputs[0].tensor.shape;
  const Walk& walk = reduction.plan.walks[0];
  return columns.rank() > 0 && std::exchange(columns[columns.rank() - 1], 1) > 1 &&
         columns == source && walk.strides[0][walk.rank - 1] != 0;
}

// Exporters expand a mask, and then cast, multiply and count it. Each op can take it unexpanded,
// and leave the broadcast to the next.
void DelayBroadcasts(Draft& draft, Step& step) {
  const bool reduces = step.Is(kReducesAxes);
  if (!(reduces || step.Is(kElementwise)) || step.result().size() == 0) return;
  const Shape shape = step.plan.shape();
  for (Port& port : step.inputs) {
    Step* const spread = BroadcastOf(draft, port);
    if (spread == nullptr) continue;
    const Port& source = spread->inputs[0];
    // A reduction needs all that it reduces, so only a last axis that it keeps may be repeated.
    if (reduces && !RepeatsOnlyKeptColumns(step, source.tensor.shape)) return;
    spread->is_absorbed = true;
    port = source;
    Draft::Replan(step);
  }
  if (step.plan.shape().Count() == shape.Count()) return;
  const Port narrow = draft.InsertCopy(step);
  draft[narrow.slot].stands_for = step.outputs[0].slot;
  step.note.members.clear();
  Draft::Become(step, "broadcastTo", {narrow}, Attrs().SetList(kShape, shape));
}

// PyTorch exports a scatter of rows as one of elements, whose indices repeat a column.
void ScatterByColumn(Draft& draft, Step& step) {
  if (!step.Is(kScatter) || !step.Is(kByElement) || !step.Is(kUpdatesInput)) return;
  Step* const spread = BroadcastOf(draft, step.inputs[1]);
  const Shape& cells = step.inputs[1].tensor.shape;
  if (spread == nullptr) return;
  const Port& column = spread->inputs[0];
  const Shape& table = step.result().shape;
  if (step.plan.index.first_axis != 0 || cells.Count(1) != table.Count(1) ||
      column.tensor.rank() != cells.rank() || column.tensor.shape[0] != cells[0] ||
      column.tensor.shape.Count(1) != 1) {
    return;
  }
  Draft::Absorb(step, *spread);
  Attrs attrs = (*StepCall(step)).attrs;
  Draft::Become(step, "scatter", {step.inputs[0], Reshaped(column, {cells[0]}), step.inputs[2]},
                attrs.Set(kAxis, 0));
}

// A table's gradient is a sum of scatters into zeros. Each can go into the one before.
void ScatterIntoAddend(Draft& draft, Step& step) {
  const Tensor& sum = step.result();
  if (!step.Is(kSum) || ComputeType(sum.dtype) != sum.dtype) return;
  for (const Port& addend : step.inputs) {
    if (addend.tensor.dtype != sum.dtype || addend.tensor.size() != sum.size()) return;
  }
  for (const int slot : {1, 0}) {
    Step* scatter = draft.SoleMaker(step.inputs[slot]);
    if (scatter == nullptr || !scatter->Is(kScatter) || scatter->Is(kUpdatesInput)) continue;
    const Addressing& rows = scatter->plan.index;
    const Attrs& given = (*StepCall(*scatter)).attrs;
    if (scatter->plan.reduce != Reduce::kSum || FillOf(given, sum.dtype) != 0 ||
        !IsPlainTable(rows) || !rows.IsIndexTheRow() || rows.picks >= rows.rows) {
      continue;
    }
    const size_t indices = IndexInput(*scatter->def);
    const Port& updates = scatter->inputs[1 - indices];
    if (updates.tensor.dtype != sum.dtype) continue;
    Draft::Absorb(step, *scatter);
    return Draft::Become(
        step, "scatter",
        {Reshaped(step.inputs[1 - slot], ShapeOf({rows.rows, rows.width})),
         Reshaped(scatter->inputs[indices], ShapeOf({rows.picks})),
         updates.tensor.rank() > 0 ? Reshaped(updates, ShapeOf({rows.picks, rows.width}))
                                   : updates},
        Attrs().Set(kReduce, Reduce::kSum).Set(kBounds, given.bounds()));
  }
}

}  // namespace

bool IsView(const Step& step) {
  if (step.Is(kView)) return true;
  if (!step.Is(kMayPassThrough) && !step.Is(kBroadcast)) return false;
  // A slice of the same size may still run backwards.
  const Tensor& x = step.inputs[0].tensor;
  return x.dtype == step.result().dtype && x.size() == step.result().size() &&
         step.plan.offset == 0;
}

void Simplify(Draft& draft) {
  draft.Rewrite([&](Step& step) { ReadThroughViews(draft, step); });
  draft.Rewrite([&](Step& step) { DelayBroadcasts(draft, step); });
  draft.Rewrite([&](Step& step) {
    ScatterByColumn(draft, step);
    ScatterIntoAddend(draft, step);
  });
}

}  // namespace strew
