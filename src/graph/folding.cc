#include "graph/folding.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "graph/execution.h"

namespace strew {
namespace {

// A result of up to this many elements is kept, whatever it is made from.
constexpr size_t kMostElementsAlwaysKept = 1024;

// For each step, whether it depends on a feed. A chain does as a whole or not at all, since folding
// its gather alone would keep the very rows that fusion is there to avoid.
std::vector<uint8_t> FindVaryingSteps(const Program& program) {
  std::vector<uint8_t> step_varies(program.steps.size());
  std::vector<uint8_t> chain_varies(program.chain_count);
  std::vector<uint8_t> slot_varies(program.slots.size());
  for (size_t feed = 0; feed < program.feed_count; ++feed) slot_varies[feed] = 1;
  for (size_t at = 0; at < program.steps.size(); ++at) {
    const Step& step = program.steps[at];
    uint8_t& varies = step.chain == kNone ? step_varies[at] : chain_varies[step.chain];
    int input = 0;
    for (const Operand& operand : step.operation.operands) {
      const bool is_chained = input++ == step.chained_input;
      if (!is_chained && operand.value != kNone) varies |= slot_varies[operand.value];
    }
    // The rest of the chain is still to come, so a reader of such a result's shape has to wait.
    const bool is_undecided = step.part != Part::kAlone && step.part != Part::kReduce;
    for (const ValueId output : step.operation.outputs) {
      slot_varies[output] = is_undecided ? 1 : varies;
    }
  }
  for (size_t at = 0; at < program.steps.size(); ++at) {
    const int32_t chain = program.steps[at].chain;
    if (chain != kNone) step_varies[at] = chain_varies[chain];
  }
  return step_varies;
}

enum class Fate : uint8_t {
  kKept,       // A constant, or a result that may stand in for the steps that made it.
  kExpansion,  // Larger than the constants behind it, so a run that needs it makes it again.
  kInChain,    // On the way to a chain's result, and perhaps never made.
};

struct Origin {
  uint64_t elements = 0;  // How many elements of constants it has come from.
  Fate fate = Fate::kKept;
  bool may_be_needed = false;  // By a step that may stay.
  bool is_read_by_runs = false;
  int32_t last_use = kNone;
  size_t counted_for = SIZE_MAX;  // The step that last counted it, which may read it twice.
};

// Decides the fate of the results of step `at`, which has just run. True unless they are kept.
bool Judge(const Step& step, size_t at, const std::vector<Value>& values,
           std::vector<Origin>& origins) {
  uint64_t elements = 0;
  uint64_t least_expansion = UINT64_MAX;
  for (const Operand& operand : step.operation.operands) {
    if (!operand.ReadsElements()) continue;
    Origin& input = origins[operand.value];
    if (std::exchange(input.counted_for, at) != at) elements += input.elements;
    if (input.fate != Fate::kExpansion) continue;
    least_expansion = std::min<uint64_t>(least_expansion, values[operand.value].tensor.size());
  }
  Fate fate = Fate::kKept;
  for (const ValueId output : step.operation.outputs) {
    const uint64_t size = values[output].tensor.size();
    origins[output].elements = std::min(size, elements);
    const bool expands = size > elements || size >= least_expansion;
    if (expands && size > kMostElementsAlwaysKept) fate = Fate::kExpansion;
  }
  if (step.part != Part::kAlone && step.part != Part::kReduce) fate = Fate::kInChain;
  for (const ValueId output : step.operation.outputs) origins[output].fate = fate;
  return fate != Fate::kKept;
}

}  // namespace

void FoldConstants(Program& program) {
  std::vector<uint8_t> stays = FindVaryingSteps(program);
  std::vector<Origin> origins(program.slots.size());
  for (size_t slot = 0; slot < origins.size(); ++slot) {
    origins[slot].elements = program.values[slot].tensor.size();
    // Whether an input can go is clear only after its reader has run, so the execution frees none.
    origins[slot].last_use = std::exchange(program.slots[slot].last_use, kNone);
  }

  Execution execution(program, std::move(program.values));
  std::vector<Value>& values = execution.values;
  for (size_t at = 0; at < stays.size(); ++at) {
    const Step& step = program.steps[at];
    if (stays[at] == 0) execution.RunStep(at);
    const bool may_stay = stays[at] != 0 || Judge(step, at, values, origins);
    for (const Operand& operand : step.operation.operands) {
      if (!operand.ReadsElements()) continue;
      Origin& input = origins[operand.value];
      if (may_stay && input.fate == Fate::kKept) input.may_be_needed = true;
      if (input.last_use == static_cast<int32_t>(at) && !input.may_be_needed) {
        values[operand.value].tensor.storage = {};
      }
    }
  }

  for (const ValueId output : program.outputs) origins[output].is_read_by_runs = true;
  for (size_t at = stays.size(); at-- > 0;) {
    const Operation& operation = program.steps[at].operation;
    for (const ValueId output : operation.outputs) {
      if (origins[output].is_read_by_runs && origins[output].fate != Fate::kKept) stays[at] = 1;
    }
    for (const Operand& operand : operation.operands) {
      if (stays[at] != 0 && operand.ReadsElements()) origins[operand.value].is_read_by_runs = true;
    }
  }
  for (size_t slot = 0; slot < origins.size(); ++slot) {
    const bool is_kept = origins[slot].is_read_by_runs && origins[slot].fate == Fate::kKept;
    if (!is_kept) values[slot].tensor.storage = {};
  }
  program.values.swap(values);
  std::vector<Step> kept;
  for (size_t at = 0; at < stays.size(); ++at) {
    if (stays[at] != 0) kept.push_back(std::move(program.steps[at]));
  }
  program.steps = std::move(kept);
}

void ShareConstants(Program& program, const Program& other) {
  for (size_t slot = 0; slot < std::min(program.values.size(), other.values.size()); ++slot) {
    Tensor& own = program.values[slot].tensor;
    const Tensor& twin = other.values[slot].tensor;
    if (!own.storage || !twin.storage || own.data() == twin.data()) continue;
    if (own.dtype != twin.dtype || own.size() != twin.size()) continue;
    if (std::memcmp(own.data(), twin.data(), own.bytes()) == 0) own.storage = twin.storage;
  }
}

}  // namespace strew
