#include "graph/listing.h"

#include <algorithm>

namespace strew {

Array<ListedStep> ListLastRun(const Program& program) {
  Array<int32_t> producers(program.slots.size(), kNone);
  for (size_t at = 0; at < program.operations.size(); ++at) {
    for (const ValueId slot : program.operations[at].outputs)
      producers[slot] = static_cast<int32_t>(at);
  }
  // Whether the step itself computes a value, or the value that it is a view of.
  const auto is_within = [&](ValueId slot, const StepNote& note) {
    for (; producers[slot] != kNone; slot = program.operations[producers[slot]].operands[0].value) {
      if (std::ranges::binary_search(note.members, producers[slot])) return true;
      const OpDef& op = *program.operations[producers[slot]].def;
      if (!op.Is(Trait::kView) && !op.Is(Trait::kMayPassThrough) && !op.Is(Trait::kBroadcast))
        break;
    }
    return false;
  };

  Array<ListedStep> list;
  for (const auto& notes : program.last_run) {
    for (const StepNote& note : *notes) {
      if (note.members.empty()) continue;
      ListedStep& step = list.push_back(ListedStep{&note, {}, {}, {}});
      Joined label("+");
      for (const int32_t member : note.members) {
        const Operation& operation = program.operations[member];
        label.Add(operation.label);
        for (const Operand& operand : operation.operands) {
          if (operand.ReadsElements() && !is_within(operand.value, note))
            step.inputs.push_back(operand.value);
        }
      }
      step.label = label.text();
      for (const ValueId slot : note.outputs) {
        if (static_cast<size_t>(slot) < producers.size()) step.outputs.push_back(slot);
      }
    }
  }
  return list;
}

}  // namespace strew
