#include "graph/folding.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace strew {
namespace {

// A result of up to this many elements is always folded, even if it is an expansion.
constexpr size_t kMostElementsAlwaysFolded = 1024;

enum class Kind : uint8_t {
  kConstant,   // A constant, or a result that can become one.
  kExpansion,  // Larger than the constants that it comes from, so each run computes it again.
  kVaries,     // It depends on a feed.
};

struct ValueInfo {
  uint64_t elements = 0;  // How many elements of constants it comes from, at most its own size.
  Kind kind = Kind::kConstant;
  bool is_read_by_runs = false;
  bool is_read_by_folding = false;
  size_t counted_for = SIZE_MAX;  // Keeps an operation that reads it twice from counting it twice.
};

// Classifies the results of operation `at`, from their sizes alone. Whatever is at least as large
// as an expansion that it reads is an expansion too.
void Classify(const Program& program, size_t at, Array<ValueInfo>& infos) {
  const Operation& operation = program.operations[at];
  Kind kind = Kind::kConstant;
  uint64_t elements = 0;
  uint64_t least_expansion = UINT64_MAX;
  for (const Operand& operand : operation.operands) {
    if (operand.value == kNone) continue;
    ValueInfo& input = infos[operand.value];
    if (input.kind == Kind::kVaries) kind = Kind::kVaries;
    if (!operand.ReadsElements()) continue;
    if (std::exchange(input.counted_for, at) != at) elements += input.elements;
    if (input.kind != Kind::kExpansion) continue;
    least_expansion =
        std::min<uint64_t>(least_expansion, program.values[operand.value].tensor.size());
  }
  if (operation.def->Is(Trait::kUnpacks)) elements *= 2;
  for (const ValueId output : operation.outputs) {
    const Value& value = program.values[output];
    const uint64_t size = value.HasShape() ? value.tensor.size() : elements;
    infos[output].elements = std::min(size, elements);
    // A table that is only gathered from stays in its narrower form.
    const bool widens = program.slots[output].is_gathered_table &&
                        SizeOf(value.tensor.dtype) >
                            SizeOf(program.values[operation.operands[0].value].tensor.dtype);
    const bool expands = size > elements || size >= least_expansion || widens;
    if (expands && size > kMostElementsAlwaysFolded) kind = std::max(kind, Kind::kExpansion);
  }
  for (const ValueId output : operation.outputs) infos[output].kind = kind;
}

}  // namespace

// A forward sweep classifies every value. A backward sweep then sorts the operations into those
// that runs need, and those that the new constants need; one may be both. The second group is run
// as a program of its own, and so is fused like any other.
void FoldConstants(Program& program) {
  Array<ValueInfo> infos(program.slots.size());
  for (size_t slot = 0; slot < infos.size(); ++slot) {
    infos[slot].elements = program.values[slot].tensor.size();
    if (slot < program.feed_count) infos[slot].kind = Kind::kVaries;
  }
  for (size_t at = 0; at < program.operations.size(); ++at) Classify(program, at, infos);

  Program folded;
  Array<Operation> remaining;
  for (const ValueId output : program.outputs) infos[output].is_read_by_runs = true;
  for (Operation& operation : std::views::reverse(program.operations)) {
    bool stays = false;
    bool folds = false;
    for (const ValueId output : operation.outputs) {
      const ValueInfo& info = infos[output];
      const bool is_new_constant = info.is_read_by_runs && info.kind == Kind::kConstant;
      if (is_new_constant) {
        folded.outputs.push_back(output);
        program.slots[output].is_gathered_table = false;
      }
      stays |= info.kind == Kind::kVaries || (info.is_read_by_runs && !is_new_constant);
      folds |= is_new_constant || info.is_read_by_folding;
    }
    for (const Operand& operand : operation.operands) {
      if (operand.value == kNone) continue;
      if (!operand.ReadsElements() && program.values[operand.value].HasShape()) continue;
      infos[operand.value].is_read_by_runs |= stays;
      infos[operand.value].is_read_by_folding |= folds;
    }
    if (folds) folded.operations.push_back(operation);
    if (stays) remaining.push_back(std::move(operation));
  }
  std::ranges::reverse(remaining);
  program.operations = std::move(remaining);

  if (!folded.outputs.empty()) {
    std::ranges::reverse(folded.operations);
    folded.slots = program.slots;
    folded.values = program.values;
    MarkLastUses(folded);
    const Array<Tensor> results = Run(folded, {});
    for (size_t at = 0; at < results.size(); ++at)
      program.values[folded.outputs[at]] = {results[at]};
  }
  for (size_t slot = 0; slot < infos.size(); ++slot) {
    if (!infos[slot].is_read_by_runs) program.values[slot].tensor.storage = {};
  }
}

}  // namespace strew
