#include "graph/transposed_columns.h"

#include <algorithm>

#include "ops/registry.h"
#include "regions/columns.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

// Whether the step swaps the two axes of a matrix. The `dims` of its walk are then the result's.
bool TransposesMatrix(const Step* step) {
  static const OpDef* const kTranspose = FindOp("transpose");
  if (step == nullptr || step->def != kTranspose) return false;
  const Walk& walk = step->plan.walks[0];
  return walk.rank == 2 && walk.strides[0][0] == 1 && walk.strides[0][1] == walk.dims[0] &&
         step->result().size() > 0 && std::max(walk.dims[0], walk.dims[1]) <= kMaxDim;
}

void TakeColumn(StageBuilder& builder, Step& step) {
  static const OpDef* const kSlice = FindOp("slice");
  if (!step.Is(kGather) && step.def != kSlice) return;
  Step* const transpose = builder[step.inputs[0].slot].producer;
  if (!TransposesMatrix(transpose) || builder[step.inputs[0].slot].is_kept) return;
  const size_t columns = transpose->plan.walks[0].dims[0];
  const size_t rows = transpose->plan.walks[0].dims[1];
  if (columns > kWidestNarrowRow || step.result().size() != rows) return;
  const Port matrix = Reshaped(transpose->inputs[0], ShapeOf({rows, columns}));
  Attrs attrs;
  if (step.Is(kGather)) {
    const Addressing& picked = step.plan.index;
    if (!IsPlainTable(picked) || !picked.IsIndexTheRow() || picked.width != rows) return;
    CopyAttrs(step, {kBounds, kFill, kFillRemainder}, attrs);
    StageBuilder::Become(step, "gather", {matrix, Reshaped(step.inputs[1], {1})},
                         attrs.Set(kAxis, 1));
  } else {
    const Walk& walk = step.plan.walks[0];
    if (walk.rank != 1 || walk.strides[0][0] != 1 || step.plan.offset % rows != 0) return;
    const size_t column = step.plan.offset / rows;
    attrs.SetList(kBegin, ShapeOf({0, column})).SetList(kEnd, ShapeOf({rows, column + 1}));
    StageBuilder::Become(step, "slice", {matrix}, attrs);
  }
  StageBuilder::Absorb(step, *transpose);
}

void StackColumns(StageBuilder& builder, Step& step) {
  if (!TransposesMatrix(&step)) return;
  Step* const concat = builder.SoleProducer(step.inputs[0]);
  const size_t rows = step.plan.walks[0].dims[0];
  if (concat == nullptr || concat->def != FindOp("concat") || concat->plan.split.outer != 1 ||
      concat->inputs.size() > kWidestNarrowRow) {
    return;
  }
  Array<Port> columns;
  for (const Port& part : concat->inputs) {
    if (part.tensor.size() != rows) return;
    columns.push_back(Reshaped(part, ShapeOf({rows, 1})));
  }
  StageBuilder::Absorb(step, *concat);
  StageBuilder::Become(step, "concat", columns, Attrs().Set(kAxis, 1));
}

}  // namespace

void SkipTransposes(StageBuilder& builder, Step& step) {
  TakeColumn(builder, step);
  StackColumns(builder, step);
}

}  // namespace strew
