#include "graph/simplify.h"

#include <utility>

#include "ops/integer_totals.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

void ReadThroughViews(StageBuilder& builder, Step& step) {
  for (Port& port : step.inputs) {
    const Step* producer = port.slot != kNone ? builder[port.slot].producer : nullptr;
    if (producer != nullptr && producer->is_absorbed) port.slot = producer->inputs[0].slot;
  }
  step.is_absorbed = IsView(step);
}

// The explicit broadcast that gives `port` in its own shape, or null.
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

// Exporters expand a mask, and then cast, multiply and count it. Each op can take it unexpanded,
// and leave the broadcast to the next.
void DelayBroadcasts(StageBuilder& builder, Step& step) {
  const bool reduces = step.Is(kReducesAxes);
  if (!(reduces || step.Is(kElementwise)) || step.result().size() == 0) return;
  const Shape shape = step.plan.shape();
  for (Port& port : step.inputs) {
    Step* const spread = BroadcastOf(builder, port);
    if (spread == nullptr) continue;
    const Port& source = spread->inputs[0];
    // A reduction needs all that it reduces, so only a last axis that it keeps may be repeated.
    if (reduces && !RepeatsOnlyKeptColumns(step, source.tensor.shape)) return;
    spread->is_absorbed = true;
    port = source;
    StageBuilder::Replan(step);
  }
  if (step.plan.shape().Count() == shape.Count()) return;
  const Port narrow = builder.InsertCopy(step);
  builder[narrow.slot].stands_for = step.outputs[0].slot;
  step.note.members.clear();
  StageBuilder::Become(step, "broadcastTo", {narrow}, Attrs().SetList(kShape, shape));
}

// PyTorch exports a scatter of rows as one of elements, whose indices repeat a column.
void ScatterByColumn(StageBuilder& builder, Step& step) {
  if (!step.Is(kScatter) || !step.Is(kByElement) || !step.Is(kUpdatesInput)) return;
  Step* const spread = BroadcastOf(builder, step.inputs[1]);
  const Shape& cells = step.inputs[1].tensor.shape;
  if (spread == nullptr) return;
  const Port& column = spread->inputs[0];
  const Shape& table = step.result().shape;
  if (step.plan.index.first_axis != 0 || cells.Count(1) != table.Count(1) ||
      column.tensor.rank() != cells.rank() || column.tensor.shape[0] != cells[0] ||
      column.tensor.shape.Count(1) != 1) {
    return;
  }
  StageBuilder::Absorb(step, *spread);
  Attrs attrs = (*StepCall(step)).attrs;
  StageBuilder::Become(step, "scatter",
                       {step.inputs[0], Reshaped(column, {cells[0]}), step.inputs[2]},
                       attrs.Set(kAxis, 0));
}

// A table's gradient is a sum of scatters into zeros. Each can go into the one before.
void ScatterIntoAddend(StageBuilder& builder, Step& step) {
  const Tensor& sum = step.result();
  if (!step.Is(kSum) || ComputeType(sum.dtype) != sum.dtype) return;
  for (const Port& addend : step.inputs) {
    if (addend.tensor.dtype != sum.dtype || addend.tensor.size() != sum.size()) return;
  }
  for (const int slot : {1, 0}) {
    Step* scatter = builder.SoleProducer(step.inputs[slot]);
    if (scatter == nullptr || !scatter->Is(kScatter) || scatter->Is(kUpdatesInput)) continue;
    const Addressing& rows = scatter->plan.index;
    const Attrs& given = (*StepCall(*scatter)).attrs;
    if (scatter->plan.reduce != Reduce::kSum || FillOf(given, sum.dtype) != 0 ||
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

void Simplify(StageBuilder& builder) {
  builder.Rewrite([&](Step& step) { ReadThroughViews(builder, step); });
  builder.Rewrite([&](Step& step) { DelayBroadcasts(builder, step); });
  builder.Rewrite([&](Step& step) {
    ScatterByColumn(builder, step);
    ScatterIntoAddend(builder, step);
  });
}

}  // namespace strew
