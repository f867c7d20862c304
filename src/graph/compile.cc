// The passes from a graph to a program. Each is one sweep, so all of them take linear time.
#include <algorithm>
#include <limits>

#include "graph/folding.h"
#include "graph/fusion.h"
#include "graph/program.h"

namespace strew {
namespace {

constexpr int32_t kToTheEnd = std::numeric_limits<int32_t>::max();

// Copies what the outputs depend on into the program, and numbers it afresh.
void KeepLiveNodes(const Graph& graph, std::span<const ValueId> outputs, Program& program) {
  std::vector<uint8_t> is_live(graph.size());
  for (const ValueId output : outputs) is_live[output] = 1;
  // A node whose elements the graph knows needs no step.
  const auto must_run = [&](const Operation& operation) {
    return std::ranges::any_of(operation.outputs, [&](ValueId output) {
      return is_live[output] != 0 && !graph.value(output).tensor.storage;
    });
  };
  const std::vector<Operation>& operations = graph.operations();
  for (size_t at = operations.size(); at-- > 0;) {
    if (!must_run(operations[at])) continue;
    for (const Operand& operand : operations[at].operands) {
      if (operand.value != kNone) is_live[operand.value] = 1;
    }
  }

  std::vector<int32_t> slot_of(graph.size(), kNone);
  const auto renumber = [&](ValueId& id) {
    if (id == kNone) return;
    if (slot_of[id] == kNone) {
      slot_of[id] = static_cast<ValueId>(program.slots.size());
      const Node& node = graph.node(id);
      program.slots.push_back({node.name, node.first_name, kNone, is_live[id] != 0});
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
    Operation& copy = program.steps.emplace_back(Step{operations[at]}).operation;
    for (Operand& operand : copy.operands) renumber(operand.value);
    for (ValueId& output : copy.outputs) renumber(output);
  }
  for (ValueId output : outputs) {
    renumber(output);
    program.outputs.push_back(output);
  }
}

// Whether the graph knows the value to have one element for each row, as weights do.
bool IsNarrow(const Value& value) {
  const Shape& shape = value.tensor.shape;
  return value.has_rank && (shape.rank() == 0 || shape[shape.rank() - 1] == 1);
}

// Links each reduction to the gather, and the steps after it, that exist for it alone. Whether the
// shapes and indices let a chain fuse is for each run to decide.
void FindChains(Program& program) {
  constexpr int32_t kNarrowPenalty = 1 << 28;
  const size_t slot_count = program.slots.size();
  std::vector<int32_t> readers(slot_count, 0);
  for (const ValueId output : program.outputs) ++readers[output];
  for (size_t at = 0; at < program.steps.size(); ++at) {
    for (const Operand& operand : program.steps[at].operation.operands) {
      if (operand.ReadsElements()) ++readers[operand.value];
    }
  }

  // For each value with one reader: its step, and how many steps lead to it from a gather, if any.
  std::vector<int32_t> producer(slot_count, kNone);
  std::vector<int32_t> distance(slot_count, 0);
  std::vector<int32_t> rows_input(program.steps.size(), kNone);
  const auto link = [&](int32_t at) {
    Step& step = program.steps[at];
    step.part = PartOf(*step.operation.def);
    step.chain = program.chain_count;
    step.chained_input = rows_input[at];
  };
  for (int32_t at = 0; at < static_cast<int32_t>(program.steps.size()); ++at) {
    const Operation& operation = program.steps[at].operation;
    const OpDef& op = *operation.def;
    const Part part = PartOf(op);
    const auto input = [&](int slot) { return operation.operands[slot].value; };
    // Weights may be gathered too, so of two factors the wide one, or else the nearer, is the rows.
    const auto remoteness = [&](int slot) {
      if (distance[input(slot)] == 0) return 2 * kNarrowPenalty;
      return distance[input(slot)] + (IsNarrow(program.values[input(slot)]) ? kNarrowPenalty : 0);
    };
    if (part == Part::kPass || part == Part::kReduce) {
      const int slot = op.Is(Trait::kProduct) && remoteness(1) < remoteness(0)
                           ? 1
                           : (part == Part::kPass ? 0 : ReducedInput(op));
      if (distance[input(slot)] > 0) rows_input[at] = slot;
    }

    const ValueId output = operation.outputs[0];
    if (readers[output] == 1) {
      producer[output] = at;
      if (part == Part::kGather) distance[output] = 1;
      if (part == Part::kPass && rows_input[at] != kNone) {
        distance[output] = distance[input(rows_input[at])] + 1;
      }
    }
    if (part != Part::kReduce) continue;

    const int32_t spread = op.Is(Trait::kByElement) ? producer[input(1)] : kNone;
    if (spread != kNone && PartOf(*program.steps[spread].operation.def) == Part::kSpread) {
      link(spread);
    } else if (rows_input[at] == kNone) {
      continue;
    }
    int32_t member = at;
    for (link(member); rows_input[member] != kNone; link(member)) {
      member = producer[program.steps[member].operation.operands[rows_input[member]].value];
    }
    ++program.chain_count;
  }
}

void MarkLastUses(Program& program) {
  for (Slot& slot : program.slots) slot.last_use = kNone;
  for (size_t at = 0; at < program.steps.size(); ++at) {
    const Operation& operation = program.steps[at].operation;
    const auto step = static_cast<int32_t>(at);
    for (const ValueId output : operation.outputs) program.slots[output].last_use = step;
    for (const Operand& operand : operation.operands) {
      if (operand.ReadsElements()) program.slots[operand.value].last_use = step;
    }
  }
  for (const ValueId output : program.outputs) program.slots[output].last_use = kToTheEnd;
}

}  // namespace

Program Compile(const Graph& graph, std::span<const ValueId> outputs) {
  Program program;
  KeepLiveNodes(graph, outputs, program);
  FindChains(program);
  MarkLastUses(program);
  FoldConstants(program);
  MarkLastUses(program);
  return program;
}

}  // namespace strew
