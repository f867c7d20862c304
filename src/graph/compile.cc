// Turns a graph into a program. Each pass is one sweep, so compiling takes linear time.
#include <algorithm>
#include <limits>

#include "graph/folding.h"
#include "graph/gathered_tables.h"
#include "graph/program.h"

namespace strew {
namespace {

constexpr int32_t kToTheEnd = std::numeric_limits<int32_t>::max();

// Copies the nodes that the outputs depend on into the program, as slots numbered from 0. Every
// input gets a slot, even a dead one, so that feeds keep their positions.
void KeepLiveNodes(const Graph& graph, std::span<const ValueId> outputs, Program& program) {
  Array<uint8_t> is_live(graph.size());
  for (const ValueId output : outputs) is_live[output] = 1;
  // A node whose elements were inferred is a constant, so its operation need not run.
  const auto must_run = [&](const Operation& operation) {
    return std::ranges::any_of(operation.outputs, [&](ValueId output) {
      return is_live[output] != 0 && !graph.value(output).tensor.storage;
    });
  };
  const Array<Operation>& operations = graph.operations();
  for (size_t at = operations.size(); at-- > 0;) {
    if (!must_run(operations[at])) continue;
    for (const Operand& operand : operations[at].operands) {
      if (operand.value != kNone) is_live[operand.value] = 1;
    }
  }

  Array<int32_t> slot_of(graph.size(), kNone);
  const auto renumber = [&](ValueId& id) {
    if (id == kNone) return;
    if (slot_of[id] == kNone) {
      slot_of[id] = static_cast<ValueId>(program.slots.size());
      const Node& node = graph.node(id);
      program.slots.push_back({node.name, node.declared_name, kNone, is_live[id] != 0});
      program.values.push_back(graph.value(id));
    }
    id = slot_of[id];
  };
  for (ValueId id = 0; id < graph.size(); ++id) {
    if (ValueId input = id; graph.node(id).kind == NodeKind::kInput) renumber(input);
  }
  program.feed_count = program.slots.size();
  for (size_t at = 0; at < operations.size(); ++at) {
    if (!must_run(operations[at])) continue;
    Operation& copy = program.operations.push_back(operations[at]);
    for (Operand& operand : copy.operands) renumber(operand.value);
    for (ValueId& output : copy.outputs) renumber(output);
  }
  for (ValueId output : outputs) {
    renumber(output);
    program.outputs.push_back(output);
  }
}

}  // namespace

void MarkLastUses(Program& program) {
  for (Slot& slot : program.slots) slot.last_use = kNone;
  for (size_t at = 0; at < program.operations.size(); ++at) {
    const Operation& operation = program.operations[at];
    const auto position = static_cast<int32_t>(at);
    for (const ValueId output : operation.outputs) program.slots[output].last_use = position;
    for (const Operand& operand : operation.operands) {
      if (operand.ReadsElements()) program.slots[operand.value].last_use = position;
    }
  }
  for (const ValueId output : program.outputs) program.slots[output].last_use = kToTheEnd;
}

Program Compile(const Graph& graph, std::span<const ValueId> outputs) {
  Program program;
  KeepLiveNodes(graph, outputs, program);
  MarkGatheredTables(program);
  FoldConstants(program);
  MarkLastUses(program);
  return program;
}

}  // namespace strew
