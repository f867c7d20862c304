// gather, gatherNd and gatherElements. Plans fill `index`.
#include "indexing/addressing.h"
#include "indexing/gather_rows.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "regions/columns.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

DType GatheredType(const Call& call) {
  const DType dtype = IndexedType(call);
  SkipFillOf(call.attrs, dtype);
  return dtype;
}

void PlanGather(const Call& call, Plan& plan) {
  plan.shape() = AddressAxis(call[0].shape, call[1].shape, call.attrs.Integer(kAxis),
                             call.attrs.Integer(kBatchDims), plan.index);
}

void PlanGatherNd(const Call& call, Plan& plan) {
  plan.has_open_rank = !HasKnownDepth(call[1].shape);
  if (plan.has_open_rank) return;
  plan.shape() =
      AddressCoordinates(call[0].shape, call[1].shape, call.attrs.Integer(kBatchDims), plan.index);
}

void PlanGatherElements(const Call& call, Plan& plan) {
  plan.shape() =
      AddressElements(call[0].shape, call[1].shape, call.attrs.Integer(kAxis), plan.index);
}

void RunGather(const Call& call, const Plan& plan, Tensor* outputs) {
  GatherByIndices(call[0], call[1], plan.index, call.attrs.bounds(), outputs[0].Writable(),
                  SkipFillOf(call.attrs, plan.dtype()));
}

InstructionId GatherFormula(const Call& call, const Plan& plan, Formula& formula) {
  const Addressing& addressing = plan.index;
  if (addressing.batches > 1) return kNoInstruction;
  const bool in_rows = addressing.planes > 1;
  const InstructionId table = in_rows ? formula.ByRows(0) : formula.Whole(0);
  Array<InstructionId> parts;
  for (const ColumnRange& columns : KnownColumns(call[1], addressing, call.attrs.bounds()))
    parts.push_back(TakeColumns(formula, table, columns));
  if (!parts.empty()) return JoinColumns(formula, parts, addressing.planes);
  const InstructionId rows = formula.Resolve(1, addressing, call.attrs.bounds());
  Instruction pick{in_rows ? Opcode::kPickInRows : Opcode::kPick,
                   plan.dtype(),
                   plan.shape().Count(),
                   in_rows ? addressing.planes : addressing.picks,
                   {table, rows, kNoInstruction, kNoInstruction}};
  pick.fill = SkipFillOf(call.attrs, plan.dtype());
  return formula.Add(pick);
}

constexpr std::initializer_list<Input> kInputs = {{"x"}, {"indices", Role::kIndices}};

constexpr OpDef Gather(const char* name, decltype(OpDef::plan) plan, AttrSet options,
                       TraitSet traits = 0) {
  return {.name = name,
          .inputs = kInputs,
          .outputs = kResult<GatheredType>,
          .optional = SetOf(kBounds, kFill, kFillRemainder) | options,
          .traits = Traits(kGather) | traits,
          .plan = plan,
          .run = RunGather,
          .formula = GatherFormula};
}

constexpr OpDef kOps[] = {
    Gather("gather", PlanGather, SetOf(kAxis, kBatchDims)),
    Gather("gatherNd", PlanGatherNd, SetOf(kBatchDims)),
    Gather("gatherElements", PlanGatherElements, SetOf(kAxis), Traits(kByElement)),
};

}  // namespace

OpTable GatherOps() { return kOps; }

}  // namespace strew
