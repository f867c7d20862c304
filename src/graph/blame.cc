#include "graph/blame.h"

#include <algorithm>
#include <span>

namespace strew {
namespace {

// Whether `value`, which operation `reader` reads, is `slot` or a view of it.
bool IsViewOf(const Program& program, int32_t reader, ValueId value, ValueId slot) {
  for (int32_t at = reader - 1; at >= 0 && value > slot; --at) {
    const Operation& producer = program.operations[at];
    if (producer.outputs[0] != value) continue;
    if (!producer.def->Is(Trait::kView)) break;
    value = producer.operands[0].value;
  }
  return value == slot;
}

}  // namespace

Blame BlameForPort(const Program& program, const Step& step, const StepNote& note, size_t at) {
  const ValueId slot = step.inputs[at].slot;
  // One tensor may serve several inputs. They are then in the order of the operations' uses of it.
  auto earlier_uses = std::ranges::count(std::span(step.inputs).first(at), slot, &Port::slot);
  // A step that a pass has added has no members, and may work for any operation.
  const bool is_added = note.members.empty();
  const size_t count = is_added ? program.operations.size() : note.members.size();
  for (size_t position = 0; position < count; ++position) {
    const int32_t member = is_added ? static_cast<int32_t>(position) : note.members[position];
    const Operation& operation = program.operations[member];
    for (size_t input = 0; input < operation.operands.size(); ++input) {
      const Operand& operand = operation.operands[input];
      const bool is_index =
          operand.reading == Reading::kInput && operation.def->input(input).role == Role::kIndices;
      if (is_index && IsViewOf(program, member, operand.value, slot) && earlier_uses-- == 0)
        return operand.blame.op != nullptr ? operand.blame : Blame{operation.def, input};
    }
  }
  return {step.def, at};
}

}  // namespace strew
