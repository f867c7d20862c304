#include "regions/builder.h"

#include <algorithm>

namespace strew {

using enum Opcode;

InstructionId RegionBuilder::Add(const Formula& formula, InstructionId result,
                                 std::span<const Source> sources) {
  Array<InstructionId> ids;  // The region's id for each of the formula's.
  for (Instruction next : formula.instructions) {
    for (InstructionId& operand : next.operands) {
      if (operand != kNoInstruction) operand = ids[operand];
    }
    if (next.opcode == kInput) {
      const Source& source = sources[next.input];
      next.input = source.input;
      ids.push_back(source.instruction != kNoInstruction ? source.instruction : Intern(next));
      continue;
    }
    // A scatter runs a wave behind the rest, so its row numbers and updates wait in buffers.
    if (next.opcode == kScatter) {
      next.operands[0] = Intern(StoreOf(next.operands[0]));
      next.operands[1] = Intern(StoreOf(next.operands[1]));
    }
    ids.push_back(next.IsSink() ? code_.Add(next) : Intern(AsDot(next)));
  }
  return ids[result];
}

InstructionId RegionBuilder::Intern(const Instruction& instruction) {
  const auto found = std::ranges::find(code_.instructions, instruction);
  if (found == code_.instructions.end()) return code_.Add(instruction);
  return static_cast<InstructionId>(found - code_.instructions.begin());
}

// Rewrites the sum of a product along the last axis as a kDot, and returns anything else unchanged.
// A kDot reads its factors in place, so they need not be gathered or broadcast first.
Instruction RegionBuilder::AsDot(const Instruction& sum) {
  const bool sums_rows =
      sum.opcode == kReduce && sum.reduce == Reduce::kSum && sum.split.inner == 1 && !sum.is_exact;
  if (!forms_dots_ || !sums_rows || sum.split.length < 4) return sum;
  const Instruction product = code_[sum.operands[0]];
  const Binary op = product.function.binary;
  if (product.function.kind != MapFunction::Kind::kBinary ||
      (op != Binary::kMul && op != Binary::kGradMul))
    return sum;
  Instruction dot = sum;
  dot.opcode = kDot;
  dot.function = product.function;
  ReadAsTable(product.operands[0], sum, dot.operands);
  ReadAsTable(product.operands[1], sum, dot.operands + 2);
  return dot;
}

// Expresses one factor as two operands of a kDot. A gather has a table and row numbers already. Any
// other factor is its own table, and a kPattern takes over the broadcast, if there is one.
void RegionBuilder::ReadAsTable(InstructionId factor, const Instruction& sum,
                                InstructionId* table_and_rows) {
  const Instruction x = code_[factor];
  const size_t length = sum.split.length;
  if (x.opcode == kPick && x.size == x.rows * length &&
      code_[x.operands[1]].bounds != Bounds::kSkip) {
    std::copy_n(x.operands, 2, table_and_rows);
    return;
  }
  Instruction rows{kPattern, DType::kUint32, sum.size, sum.rows};
  const bool is_broadcast = x.opcode == kTile || x.opcode == kRepeat;
  const size_t repeated = x.opcode == kRepeat ? x.split.inner : x.size / x.rows;
  if (is_broadcast && repeated % length == 0) {
    rows.pattern = {repeated / length, x.opcode == kTile ? x.rows : x.split.length};
    factor = x.operands[0];
  }
  table_and_rows[0] = factor;
  table_and_rows[1] = Intern(rows);
}

Instruction RegionBuilder::StoreOf(InstructionId id) const {
  Instruction store{kStore, code_[id].dtype, code_[id].size, code_[id].rows};
  store.operands[0] = id;
  return store;
}

void RegionBuilder::Store(InstructionId id, int32_t output) {
  if (!code_[id].IsSink()) id = code_.Add(StoreOf(id));
  code_.instructions[id].output = output;
}

}  // namespace strew
