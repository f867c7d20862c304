#include "graph/first_fault.h"

#include <algorithm>

#include "graph/stage_builder.h"
#include "indexing/rows.h"
#include "ops/integer_totals.h"
#include "ops/run.h"

namespace strew {
namespace {

// How much of an operation is done again: only its plan, the check of its indices too, or all of
// it.
enum class Replay : uint8_t { kPlan, kCheckIndices, kRun };

// Whether a bad index is the only way in which its run can fail, apart from an overflow.
bool ResolvesIndices(const Operation& operation) {
  const OpDef& op = *operation.def;
  return op.Is(Trait::kGather) || op.Is(Trait::kScatter) || op.Is(Trait::kFindsMoments) ||
         (op.formula != nullptr && operation.Has(Role::kIndices));
}

// Decides how to replay each operation, up to the last that may be at fault. Empty if none may be.
Array<Replay> FindSuspects(const Program& program, std::span<const StepNote> unfinished,
                           std::span<const int32_t> deferred) {
  const Array<int32_t>& failed = unfinished[0].members;
  Array<Replay> replays;
  const auto suspect = [&](int32_t at, bool is_alone) {
    const Operation& operation = program.operations[at];
    const OpDef& op = *operation.def;
    const bool has_indices = ResolvesIndices(operation);
    const bool may_overflow =
        IsTotal(op) && IsInteger(program.values[operation.outputs[0]].tensor.dtype);
    // An op that fuses can fail only for a bad index, or for a total that does not fit.
    if ((!failed.empty() && at > failed.back()) || (!has_indices && !is_alone && !may_overflow))
      return;
    while (replays.size() <= static_cast<size_t>(at)) replays.push_back(Replay::kPlan);
    const bool needs_only_indices =
        has_indices && !may_overflow && !operation.Has(Role::kCondition);
    replays[at] = needs_only_indices ? Replay::kCheckIndices : Replay::kRun;
  };
  for (const StepNote& note : unfinished.subspan(unfinished[0].RunsAlone() ? 1 : 0)) {
    for (const int32_t member : note.members) suspect(member, note.RunsAlone());
  }
  for (const int32_t at : deferred) suspect(at, false);
  return replays;
}

// Also runs the operations whose results are needed: as indices, as shapes, or as the inputs of
// another that runs. All other results are only planned.
void AddAncestors(const Program& program, Array<Replay>& replays) {
  Array<uint8_t> is_needed(program.slots.size());
  for (size_t at = replays.size(); at-- > 0;) {
    const Operation& operation = program.operations[at];
    if (operation.def->Is(Trait::kShapeFromValues) ||
        std::ranges::any_of(operation.outputs, [&](ValueId id) { return is_needed[id] != 0; })) {
      replays[at] = Replay::kRun;
    }
    for (size_t slot = 0; slot < operation.operands.size(); ++slot) {
      const Operand& operand = operation.operands[slot];
      const bool is_read =
          replays[at] == Replay::kRun || operand.reading != Reading::kInput ||
          (replays[at] == Replay::kCheckIndices && slot == IndexInput(*operation.def));
      if (is_read && operand.ReadsElements()) is_needed[operand.value] = 1;
    }
  }
}

}  // namespace

void FailAtFirstFault(const Program& program, std::span<const Value> feeds,
                      std::span<const StepNote> unfinished, std::span<const int32_t> deferred) {
  Array<Replay> replays = FindSuspects(program, unfinished, deferred);
  if (replays.empty()) return;
  AddAncestors(program, replays);
  Array<Value> values = program.values;
  std::ranges::copy(feeds, values.begin());
  Arguments arguments;
  for (size_t at = 0; at < replays.size(); ++at) {
    const Operation& operation = program.operations[at];
    const OpDef& op = *operation.def;
    try {
      arguments.Read(operation, values.data());
      const Call call = arguments.call();
      Plan plan;
      MakePlan(op, call, plan);
      if (replays[at] == Replay::kCheckIndices) {
        const size_t slot = IndexInput(op);
        ResolveRows(call[slot], op.input(slot).name, plan.index, call.attrs.bounds());
      }
      const Outputs outputs = replays[at] == Replay::kRun ? RunOp(op, call, plan) : plan.outputs;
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
