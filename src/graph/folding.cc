#include "graph/folding.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

namespace strew {
namespace {

// A result of up to this many elements is kept, whatever it is made from.
constexpr size_t kMostElementsAlwaysKept = 1024;

enum class Fate : uint8_t {
  kKept,       // A constant, or a result that may stand in for the operations that made it.
  kExpansion,  // Larger than the constants behind it, so a run that needs it makes it again.
  kVaries,     // It depends on a feed.
};

struct Origin {
  uint64_t elements = 0;  // How many elements of constants it has come from.
  Fate fate = Fate::kKept;
  bool is_read_by_runs = false;
  bool is_read_by_folding = false;
  size_t counted_for = SIZE_MAX;  // The operation that last counted it, which may read it twice.
};

// Decides the fate of the results of operation `at`, from their shapes alone.
void Judge(const Program& program, size_t at, Array<Origin>& origins) {
  const Operation& operation = program.operations[at];
  Fate fate = Fate::kKept;
  uint64_t elements = 0;
  uint64_t least_expansion = UINT64_MAX;
  for (const Operand& operand : operation.operands) {
    if (operand.value == kNone) continue;
    Origin& input = origins[operand.value];
    if (input.fate == Fate::kVaries) fate = Fate::kVaries;
    if (!operand.ReadsElements()) continue;
    if (std::exchange(input.counted_for, at) != at) elements += input.elements;
    if (input.fate != Fate::kExpansion) continue;
    least_expansion =
        std::min<uint64_t>(least_expansion, program.values[operand.value].tensor.size());
  }
  for (const ValueId output : operation.outputs) {
    const Value& value = program.values[output];
    const uint64_t size = value.HasShape() ? value.tensor.size() : elements;
    origins[output].elements = std::min(size, elements);
    const bool expands = size > elements || size >= least_expansion;
    if (expands && size > kMostElementsAlwaysKept) fate = std::max(fate, Fate::kExpansion);
  }
  for (const ValueId output : operation.outputs) origins[output].fate = fate;
}

}  // namespace

// What is folded is a program too, so it is fused like any other.
void FoldConstants(Program& program) {
  Array<Origin> origins(program.slots.size());
  for (size_t slot = 0; slot < origins.size(); ++slot) {
    origins[slot].elements = program.values[slot].tensor.size();
    if (slot < program.feed_count) origins[slot].fate = Fate::kVaries;
  }
  for (size_t at = 0; at < program.operations.size(); ++at) Judge(program, at, origins);

  Program folded;
  Array<Operation> remaining;
  for (const ValueId output : program.outputs) origins[output].is_read_by_runs = true;
  for (Operation& operation : std::views::reverse(program.operations)) {
    bool stays = false;
    bool folds = false;
    for (const ValueId output : operation.outputs) {
      const Origin& origin = origins[output];
      const bool is_kept = origin.is_read_by_runs && origin.fate == Fate::kKept;
      if (is_kept) folded.outputs.push_back(output);
      stays |= origin.fate == Fate::kVaries || (origin.is_read_by_runs && !is_kept);
      folds |= is_kept || origin.is_read_by_folding;
    }
    for (const Operand& operand : operation.operands) {
      if (operand.value == kNone) continue;
      if (!operand.ReadsElements() && program.values[operand.value].HasShape()) continue;
      origins[operand.value].is_read_by_runs |= stays;
      origins[operand.value].is_read_by_folding |= folds;
    }
    if (folds) folded.operations.push_back(operation);
    if (stays) remaining.push_back(std::move(operation));
  }
  std::ranges::reverse(remaining);
  program.operations = std::move(remaining);

  if (!folded.outputs.empty()) {
    std::ranges::reverse(folded.operations);
    folded.slots.resize(program.slots.size());
    folded.values = program.values;
    MarkLastUses(folded);
    const Array<Tensor> results = Run(folded, {});
    for (size_t at = 0; at < results.size(); ++at)
      program.values[folded.outputs[at]] = {results[at]};
  }
  for (size_t slot = 0; slot < origins.size(); ++slot) {
    if (!origins[slot].is_read_by_runs) program.values[slot].tensor.storage = {};
  }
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
