// The passes from a graph to a program. Each is one sweep, so all of them take linear time.
#include <limits>
#include <utility>

#include "graph/execution.h"
#include "graph/fusion.h"
#include "graph/program.h"

namespace strew {
namespace {

constexpr int32_t kToTheEnd = std::numeric_limits<int32_t>::max();

std::vector<int32_t> Filled(size_t count, int32_t value) {
  return std::vector<int32_t>(count, value);
}

bool ReadsElements(const Operand& operand) {
  return operand.value != kNone && operand.reading != Reading::kShape;
}

// Copies what the outputs depend on into the program, and numbers it afresh.
void KeepLiveNodes(const Graph& graph, std::span<const ValueId> outputs, Program& program) {
  std::vector<int32_t> is_live = Filled(graph.size(), 0);
  for (const ValueId output : outputs) is_live[output] = 1;
  // A node whose elements the graph knows needs no step.
  const auto must_run = [&](const Operation& operation) {
    const ValueId first = operation.outputs[0];
    const ValueId last = first + operation.def->outputs - 1;
    return (is_live[first] | is_live[last]) != 0 && !graph.value(first).tensor.storage;
  };
  const std::vector<Operation>& operations = graph.operations();
  for (size_t at = operations.size(); at-- > 0;) {
    if (!must_run(operations[at])) continue;
    for (const Operand& operand : operations[at].operands) {
      if (operand.value != kNone) is_live[operand.value] = 1;
    }
  }

  std::vector<int32_t> slot_of = Filled(graph.size(), kNone);
  const auto renumber = [&](ValueId& id) {
    if (id == kNone) return;
    if (slot_of[id] == kNone) {
      slot_of[id] = static_cast<ValueId>(program.slots.size());
      const Node& node = graph.node(id);
      program.slots.push_back({node.name, node.first_name, kNone, is_live[id] != 0});
      program.values.resize(program.slots.size());
      program.values.back() = graph.value(id);
    }
    id = slot_of[id];
  };
  for (ValueId id = 0; id < graph.size(); ++id) {
    if (ValueId input = id; graph.node(id).kind == NodeKind::kInput) renumber(input);
  }
  program.feed_count = program.slots.size();
  for (const Operation& operation : operations) {
    if (!must_run(operation)) continue;
    program.steps.push_back({operation});
    Operation& copy = program.steps.back().operation;
    for (Operand& operand : copy.operands) renumber(operand.value);
    for (ValueId& output : copy.outputs) renumber(output);
  }
  for (ValueId output : outputs) {
    renumber(output);
    program.outputs.push_back(output);
  }
}

// Links each reduction to the gather, and the product, that exist for it alone. Whether the shapes
// and indices let a chain fuse is for each run to decide.
void FindChains(Program& program) {
  std::vector<int32_t> readers = Filled(program.slots.size(), 0);
  std::vector<int32_t> producer = Filled(program.slots.size(), kNone);
  for (const ValueId output : program.outputs) ++readers[output];
  for (size_t at = 0; at < program.steps.size(); ++at) {
    const Operation& operation = program.steps[at].operation;
    producer[operation.outputs[0]] = static_cast<int32_t>(at);
    for (const Operand& operand : operation.operands) {
      if (ReadsElements(operand)) ++readers[operand.value];
    }
  }
  const auto private_source = [&](const Step& step, int input, const char* ops) -> Step* {
    const ValueId value = step.operation.operands[input].value;
    if (readers[value] != 1 || producer[value] == kNone) return nullptr;
    Step& source = program.steps[producer[value]];
    return IsOneOf(source.operation.def->name, ops) ? &source : nullptr;
  };
  const auto link = [&](Step& step, Part part, int input) {
    step.part = part;
    step.chain = program.chain_count;
    step.chained_input = input;
  };

  for (Step& step : program.steps) {
    const int input = ReducedInput(*step.operation.def);
    if (input == kNone) continue;
    Step* gather = private_source(step, input, kFusableGathers);
    if (Step* scale = private_source(step, input, "mul"); scale != nullptr) {
      for (int side = 0; side < 2 && gather == nullptr; ++side) {
        gather = private_source(*scale, side, kFusableGathers);
        if (gather != nullptr) link(*scale, Part::kScale, side);
      }
    }
    if (gather == nullptr) continue;
    link(*gather, Part::kGather, kNone);
    link(step, Part::kReduce, input);
    ++program.chain_count;
  }
}

void NoteLastUses(Program& program) {
  for (Slot& slot : program.slots) slot.last_use = kNone;
  for (size_t at = 0; at < program.steps.size(); ++at) {
    const Operation& operation = program.steps[at].operation;
    const auto step = static_cast<int32_t>(at);
    for (const ValueId output : operation.outputs) {
      if (output != kNone) program.slots[output].last_use = step;
    }
    for (const Operand& operand : operation.operands) {
      if (ReadsElements(operand)) program.slots[operand.value].last_use = step;
    }
  }
  for (const ValueId output : program.outputs) program.slots[output].last_use = kToTheEnd;
}

// For each step, whether it depends on a feed. A chain does as a whole or not at all, since folding
// its gather alone would keep the very rows that fusion is there to avoid.
std::vector<int32_t> FindVaryingSteps(const Program& program) {
  std::vector<int32_t> step_varies = Filled(program.steps.size(), 0);
  std::vector<int32_t> chain_varies = Filled(program.chain_count, 0);
  std::vector<int32_t> slot_varies = Filled(program.slots.size(), 0);
  for (size_t feed = 0; feed < program.feed_count; ++feed) slot_varies[feed] = 1;
  for (size_t at = 0; at < program.steps.size(); ++at) {
    const Step& step = program.steps[at];
    int32_t& varies = step.chain == kNone ? step_varies[at] : chain_varies[step.chain];
    int input = 0;
    for (const Operand& operand : step.operation.operands) {
      const bool is_chained = input++ == step.chained_input;
      if (!is_chained && operand.value != kNone) varies |= slot_varies[operand.value];
    }
    // The rest of the chain is still to come, so a reader of such a result's shape has to wait.
    const bool is_undecided = step.part == Part::kGather || step.part == Part::kScale;
    for (const ValueId output : step.operation.outputs) {
      if (output != kNone) slot_varies[output] = is_undecided ? 1 : varies;
    }
  }
  for (size_t at = 0; at < program.steps.size(); ++at) {
    const int32_t chain = program.steps[at].chain;
    if (chain != kNone) step_varies[at] = chain_varies[chain];
  }
  return step_varies;
}

// Runs the steps that depend on no feed, and keeps what the others read of their results.
void FoldConstants(Program& program) {
  const std::vector<int32_t> varies = FindVaryingSteps(program);
  NoteLastUses(program);
  for (size_t at = 0; at < varies.size(); ++at) {
    for (const Operand& operand : program.steps[at].operation.operands) {
      if (varies[at] != 0 && ReadsElements(operand))
        program.slots[operand.value].last_use = kToTheEnd;
    }
  }
  Execution execution(program, std::move(program.values));
  for (size_t at = 0; at < varies.size(); ++at) {
    if (varies[at] == 0) execution.RunStep(at);
  }
  program.values = std::move(execution.values);
  size_t kept = 0;
  for (size_t at = 0; at < varies.size(); ++at) {
    if (varies[at] == 0) continue;
    if (kept != at) program.steps[kept] = std::move(program.steps[at]);
    ++kept;
  }
  while (program.steps.size() > kept) program.steps.pop_back();
}

}  // namespace

Program Compile(const Graph& graph, std::span<const ValueId> outputs) {
  Program program;
  KeepLiveNodes(graph, outputs, program);
  FindChains(program);
  FoldConstants(program);
  NoteLastUses(program);
  return program;
}

}  // namespace strew
