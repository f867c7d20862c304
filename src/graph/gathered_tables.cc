#include "graph/gathered_tables.h"

#include "ops/registry.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

bool ConvertsWholeTable(const Program& program, const Operation& operation) {
  const auto dtype = [&](ValueId slot) { return program.values[slot].tensor.dtype; };
  if (operation.def->Is(kDecodes)) return !operation.Has(Role::kIndices);
  return operation.def->Is(kConverts) &&
         dtype(operation.operands[0].value) != dtype(operation.outputs[0]);
}

// Any gather can go before a cast, unless it has a fill, which the stored dtype may not hold. Codes
// can only be gathered by rows.
bool CanGoBefore(const Operation& reader, const Operation& conversion) {
  if (conversion.def->Is(kDecodes)) return GathersMatrixRows(reader);
  return reader.def->Is(kGather) && !reader.GetAttrs().Has(kFill);
}

}  // namespace

bool GathersMatrixRows(const Operation& operation) {
  const Attrs& attrs = operation.GetAttrs();
  // Any further operand is an attribute that only a run can tell.
  return operation.def == FindOp("gather") && operation.operands.size() == 2 &&
         (attrs.Integer(kAxis) == 0 || attrs.Integer(kAxis) == -2) &&
         attrs.Integer(kBatchDims) == 0;
}

void MarkGatheredTables(Program& program) {
  Array<const Operation*> conversions(program.slots.size());
  for (const Operation& operation : program.operations) {
    for (const Operand& operand : operation.operands) {
      if (!operand.ReadsElements() || conversions[operand.value] == nullptr) continue;
      const bool is_table = &operand == operation.operands.data();
      if (!is_table || !CanGoBefore(operation, *conversions[operand.value]))
        conversions[operand.value] = nullptr;
    }
    if (ConvertsWholeTable(program, operation)) conversions[operation.outputs[0]] = &operation;
  }
  for (const ValueId output : program.outputs) conversions[output] = nullptr;
  for (size_t slot = 0; slot < conversions.size(); ++slot)
    program.slots[slot].is_gathered_table = conversions[slot] != nullptr;
}

void GatherBeforeConverting(StageBuilder& builder, Step& step) {
  const Program& program = builder.program();
  if (program.slots[step.outputs[0].slot].is_gathered_table) step.is_absorbed = true;
  if (!step.Is(kGather) || !program.slots[step.inputs[0].slot].is_gathered_table) return;
  // A table that was small enough to be inferred has no step.
  Step* const conversion = builder[step.inputs[0].slot].producer;
  if (conversion == nullptr) return;
  const Array<Port>& stored = conversion->inputs;

  if (conversion->Is(kDecodes)) {
    Attrs attrs;
    CopyAttrs(*conversion, {kBits}, attrs);
    CopyAttrs(step, {kBounds, kFill, kFillRemainder}, attrs);
    const Port biases = stored.size() > 2 ? stored[2] : Port();
    StageBuilder::Absorb(step, *conversion);
    return StageBuilder::Become(step, "dequantize", {stored[0], stored[1], biases, step.inputs[1]},
                                attrs);
  }
  // If the gather repeats rows, casting the table is less work, and leaves the gather free to fuse
  // with what follows. A constant is the exception, as it would be widened again on every run.
  if (step.result().size() >= conversion->result().size() && !program.IsConstant(stored[0].slot))
    return;
  step.inputs[0] = stored[0];
  StageBuilder::Replan(step);
  const Port rows = builder.InsertCopy(step);
  step.note.members = conversion->note.members;
  StageBuilder::Become(step, "cast", {rows}, Attrs().Set(kDType, step.result().dtype));
}

}  // namespace strew
