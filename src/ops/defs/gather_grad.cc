// The gradients of gather, gatherNd and gatherElements. Each adds `dy` into a table of zeros. Their
// plans fill `index`.
#include <utility>

#include "indexing/addressing.h"
#include "indexing/scatter_rows.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/scatters.h"
#include "regions/columns.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

void PlanGatherGrad(const Call& call, Plan& plan) {
  const Shape& table = TakeOutputShape(call, kXShape, plan);
  RequirePickedShape(call[0], "dy",
                     AddressAxis(table, call[1].shape, call.attrs.Integer(kAxis),
                                 call.attrs.Integer(kBatchDims), plan.index));
}

void PlanGatherNdGrad(const Call& call, Plan& plan) {
  const Shape& table = TakeOutputShape(call, kXShape, plan);
  if (!HasKnownDepth(call[1].shape)) return;
  RequirePickedShape(
      call[0], "dy",
      AddressCoordinates(table, call[1].shape, call.attrs.Integer(kBatchDims), plan.index));
}

void PlanGatherElementsGrad(const Call& call, Plan& plan) {
  const Shape& table = TakeOutputShape(call, kXShape, plan);
  RequirePickedShape(call[0], "dy",
                     AddressElements(table, call[1].shape, call.attrs.Integer(kAxis), plan.index));
}

void RunGatherGrad(const Call& call, const Plan& plan, Tensor* outputs) {
  ScatterByIndices({.source = call[0], .addressing = plan.index}, call[1], "indices",
                   call.attrs.bounds(), outputs[0].Writable());
}

InstructionId GatherGradFormula(const Call& call, const Plan& plan, Formula& formula) {
  const Array<ColumnRange> ranges = KnownColumns(call[1], plan.index, call.attrs.bounds());
  if (ranges.empty()) return ScatterFormula<1, 0>(call, plan, formula);
  // Columns that were gathered twice need a sum, which float16 would round at every step.
  if (plan.dtype() == DType::kFloat16 && ranges.size() > 1) return kNoInstruction;
  const InstructionId dy = formula.ByRows(0);
  ColumnRange from{.stride = plan.index.picks * plan.index.width};
  InstructionId sum = kNoInstruction;
  for (const ColumnRange& to : ranges) {
    from.first += std::exchange(from.count, to.count);
    const InstructionId part = PadColumns(formula, TakeColumns(formula, dy, from), to);
    sum = sum == kNoInstruction ? part : formula.Combine(Binary::kAdd, sum, part, plan.dtype());
  }
  return sum;
}

constexpr std::initializer_list<Input> kInputs = {{"dy"}, {"indices", Role::kIndices}};

constexpr OpDef Gradient(const char* name, decltype(OpDef::plan) plan, AttrSet options,
                         TraitSet traits, decltype(OpDef::formula) formula = ScatterFormula<1, 0>) {
  return {.name = name,
          .inputs = kInputs,
          .outputs = kResult<IndexedType>,
          .required = SetOf(kXShape),
          .optional = SetOf(kBounds) | options,
          .traits = Traits(kScatter) | traits,
          .plan = plan,
          .run = RunGatherGrad,
          .formula = formula};
}

constexpr OpDef kOps[] = {
    Gradient("gatherGrad", PlanGatherGrad, SetOf(kAxis, kBatchDims, kDeterministic), 0,
             GatherGradFormula),
    Gradient("gatherNdGrad", PlanGatherNdGrad, SetOf(kBatchDims), Traits(kInternal)),
    Gradient("gatherElementsGrad", PlanGatherElementsGrad, SetOf(kAxis),
             Traits(kByElement, kInternal)),
};

}  // namespace

OpTable GatherGradOps() { return kOps; }

}  // namespace strew
