#include "graph/first_fault.h"

#include <algorithm>

#include "graph/stage_builder.h"
#include "indexing/rows.h"
#include "ops/integer_totals.h"
#include "ops/run.h"

namespace strew {
namespace {

enum class Duty : uint8_t { kPlan, kCheckIndices, kRun };

bool Addresses(const OpDef& op) { return op.Is(Trait::kGather) || op.Is(Trait::kScatter); }

// What to do for each operation up to the last that is suspected. Empty if none is.
Array<Duty> Suspect(const Program& program, std::span<const StepNote> unfinished,
                    std::span<const int32_t> deferred) {
  const Array<int32_t>& failed = unfinished[0].members;
  Array<Duty> duties;
  const auto suspect = [&](int32_t at, bool is_alone) {
    const Operation& operation = program.operations[at];
    const OpDef& op = *operation.def;
    const bool addresses = Addresses(op);
    const bool may_overflow =
        IsTotal(op) && IsInteger(program.values[operation.outputs[0]].tensor.dtype);
    // An op that fuses can fail only for a bad index, or for a total that does not fit.
    if ((!failed.empty() && at > failed.back()) ||
        (!addresses && !is_alone && !may_overflow && !op.Is(Trait::kDecodes)))
      return;
    while (duties.size() <= static_cast<size_t>(at)) duties.push_back(Duty::kPlan);
    duties[at] = addresses && !may_overflow ? Duty::kCheckIndices : Duty::kRun;
  };
  for (const StepNote& note : unfinished.subspan(unfinished[0].RunsAlone() ? 1 : 0)) {
    for (const int32_t member : note.members) suspect(member, note.RunsAlone());
  }
  for (const int32_t at : deferred) suspect(at, false);
  return duties;
}

// Only what leads to indices or to shapes is computed.
void AddAncestors(const Program& program, Array<Duty>& duties) {
  Array<uint8_t> is_needed(program.slots.size());
  for (size_t at = duties.size(); at-- > 0;) {
    const Operation& operation = program.operations[at];
    if (operation.def->Is(Trait::kShapeFromValues) ||
        std::ranges::any_of(operation.outputs, [&](ValueId id) { return is_needed[id] != 0; })) {
      duties[at] = Duty::kRun;
    }
    for (size_t slot = 0; slot < operation.operands.size(); ++slot) {
      const Operand& operand = operation.operands[slot];
      const bool is_read =
          duties[at] == Duty::kRun || operand.reading != Reading::kInput ||
          (duties[at] == Duty::kCheckIndices && slot == IndexInput(*operation.def));
      if (is_read && operand.ReadsElements()) is_needed[operand.value] = 1;
    }
  }
}

}  // namespace

void FailAtFirstFault(const Program& program, std::span<const Value> feeds,
                      std::span<const StepNote> unfinished, std::span<const int32_t> deferred) {
  Array<Duty> duties = Suspect(program, unfinished, deferred);
  if (duties.empty()) return;
  AddAncestors(program, duties);
  Array<Value> values = program.values;
  std::ranges::copy(feeds, values.begin());
  Arguments arguments;
  for (size_t at = 0; at < duties.size(); ++at) {
    const Operation& operation = program.operations[at];
    const OpDef& op = *operation.def;
    try {
      arguments.Read(operation, values.data());
      const Call call = arguments.call();
      Plan plan;
      MakePlan(op, call, plan);
      if (duties[at] == Duty::kCheckIndices) {
        const size_t slot = IndexInput(op);
        ResolveRows(call[slot], op.input(slot).name, plan.index, call.attrs.bounds());
      }
      const Outputs outputs = duties[at] == Duty::kRun ? RunOp(op, call, plan) : plan.outputs;
      for (size_t output = 0; output < outputs.size(); ++output)
        values[operation.outputs[output]] = {outputs[output]};
    } catch (const Error& error) {
      if (error.code == Code::kMemory) return;
      FailIn(operation, error);
    }
    for (const Operand& operand : operation.operands) {
      if (operand.value != kNone &&
          program.slots[operand.value].last_use == static_cast<int32_t>(at))
        values[operand.value].tensor.storage = {};
    }
  }
}

}  // namespace strew
