#include "regions/accumulate.h"

#include <algorithm>

#include "indexing/accumulators.h"
#include "indexing/derived_rows.h"
#include "regions/formula.h"

namespace strew {
namespace {

using enum Opcode;

// Without waves, a kTotal keeps the partial results of all blocks. They are few if it is narrow.
constexpr size_t kWidestTotalWithoutWaves = 64;

bool IsNarrowScatter(const Instruction& x) {
  return x.opcode == kScatter && PrefersAccumulating(*x.addressing, x.reduce, x.dtype);
}

// The width of the table's rows plays no part in finding their numbers.
bool GiveSameRows(const Instruction& a, const Instruction& b) {
  if (a.opcode != kResolve || b.opcode != kResolve) return false;
  Addressing addressing = *a.addressing;
  addressing.width = b.addressing->width;
  return a.operands[0] == b.operands[0] && a.bounds == b.bounds && addressing == *b.addressing;
}

// The kFinish of a scatter whose totals start at `column` of the records.
Instruction FinishOf(Instruction scatter, size_t column) {
  scatter.opcode = kFinish;
  scatter.operands[1] = kNoInstruction;
  scatter.columns = {.first = column, .count = scatter.addressing->width};
  return scatter;
}

// The scatters that share one kAccumulate.
struct Group {
  // Updates that have been given a place in the records.
  struct Field {
    InstructionId updates;
    size_t column;
    bool is_shareable;  // False if the columns start with the values of one scatter's table.
  };

  Instruction accumulate;  // Its `columns.stride` counts the columns so far, without the ones.
  DType update_type;
  bool has_ones = false;
  Array<Field> fields = {};
  Array<Instruction> finishes = {};
};

class Rewriter {
 public:
  // The scatter's operands are ids in `code`, with no kStore between.
  void AddScatter(const Instruction& scatter);
  void EmitGroups();

  Formula code;

 private:
  bool IsCount(const Instruction& scatter) const;
  void AddToGroup(const Instruction& scatter);
  void AddCount(const Instruction& count);
  Group& GroupFor(const Instruction& scatter);
  InstructionId Join(InstructionId left, InstructionId right, size_t picks);

  Array<Group> groups_;
  Array<Instruction> counts_;
};

Group& Rewriter::GroupFor(const Instruction& scatter) {
  Instruction accumulate{kAccumulate, RecordType(scatter.reduce, scatter.dtype, scatter.is_exact),
                         0, scatter.rows};
  accumulate.operands[0] = scatter.operands[0];
  accumulate.addressing = code[scatter.operands[0]].addressing;
  accumulate.reduce = IsSum(scatter.reduce) ? Reduce::kSum : scatter.reduce;
  for (Group& group : groups_) {
    const Instruction& other = group.accumulate;
    if (other.operands[0] == accumulate.operands[0] && other.reduce == accumulate.reduce &&
        other.dtype == accumulate.dtype && group.update_type == scatter.dtype &&
        other.columns.stride + scatter.addressing->width < kWidestRecord) {
      return group;
    }
  }
  return groups_.push_back({accumulate, scatter.dtype});
}

bool Rewriter::IsCount(const Instruction& scatter) const {
  const Instruction& updates = code[scatter.operands[1]];
  if (updates.opcode != kTile || code[updates.operands[0]].opcode != kConstant) return false;
  return code[updates.operands[0]].constant == 1 && IsInteger(scatter.dtype) &&
         scatter.reduce == Reduce::kSum && scatter.addressing->width == 1 &&
         scatter.start == Start::kFill && scatter.fill == 0;
}

// Counts come last, since each looks for a group among all the others.
void Rewriter::AddScatter(const Instruction& scatter) {
  if (IsCount(scatter)) {
    counts_.push_back(scatter);
  } else {
    AddToGroup(scatter);
  }
}

// Beside sums of any dtype with the same row numbers, a count is their column of ones. Each pick
// then updates one record instead of two.
void Rewriter::AddCount(const Instruction& count) {
  Group* const group = std::ranges::find_if(groups_, [&](const Group& each) {
    return each.accumulate.operands[0] == count.operands[0] &&
           each.accumulate.reduce == Reduce::kSum;
  });
  if (group == groups_.end()) return AddToGroup(count);
  group->has_ones = true;
  group->finishes.push_back(FinishOf(count, group->accumulate.columns.stride));
}

void Rewriter::AddToGroup(const Instruction& scatter) {
  Group& group = GroupFor(scatter);
  const size_t width = scatter.addressing->width;
  const bool is_shareable = scatter.start != Start::kSelf;
  const Group::Field* field = std::ranges::find_if(group.fields, [&](const Group::Field& other) {
    return is_shareable && other.is_shareable && other.updates == scatter.operands[1];
  });
  if (field == group.fields.end()) {
    size_t& stride = group.accumulate.columns.stride;
    field = &group.fields.push_back({scatter.operands[1], stride, is_shareable});
    stride += width;
  }
  group.has_ones |= NeedsOnes(scatter.reduce, scatter.dtype, scatter.start, scatter.fill);
  group.finishes.push_back(FinishOf(scatter, field->column));
}

InstructionId Rewriter::Join(InstructionId left, InstructionId right, size_t picks) {
  if (left == kNoInstruction) return right;
  Instruction join{kJoin, code[left].dtype, code[left].size + code[right].size, picks};
  join.operands[0] = left;
  join.operands[1] = right;
  return code.Add(join);
}

void Rewriter::EmitGroups() {
  for (const Instruction& count : counts_) AddCount(count);
  for (Group& group : groups_) {
    Instruction& accumulate = group.accumulate;
    const size_t picks = accumulate.rows;
    InstructionId updates = kNoInstruction;
    for (const Group::Field& field : group.fields) updates = Join(updates, field.updates, picks);
    accumulate.columns.count = accumulate.columns.stride;
    if (group.has_ones) {
      const DType dtype = group.update_type;
      updates = Join(updates, code.Constant(ElementOf(1, dtype), dtype, picks), picks);
      ++accumulate.columns.stride;
    }
    accumulate.operands[1] = updates;
    accumulate.size = code[updates].size;
    const InstructionId id = code.Add(accumulate);
    for (Instruction& finish : group.finishes) {
      finish.operands[0] = id;
      code.Add(finish);
    }
  }
}

}  // namespace

bool PrefersAccumulating(const Addressing& addressing, Reduce reduce, DType dtype) {
  // A stream adds float32 in the target itself. With few picks for each row of a large table, that
  // is quicker than clearing, filling and converting a table of twice the size.
  const bool streams_faster = reduce == Reduce::kSum && dtype == DType::kFloat32 &&
                              addressing.picks < addressing.rows && !HasSmallTable(addressing);
  return CanAccumulate(addressing, reduce, dtype) && !IsSparse(addressing) && !streams_faster &&
         uint64_t{addressing.picks} * kWidestRecord <= SIZE_MAX;
}

bool NeedsWaves(const Instruction& instruction) {
  return instruction.opcode == kScatter ||
         (instruction.opcode == kTotal && instruction.split.inner > kWidestTotalWithoutWaves);
}

Array<Instruction> AccumulateScatters(std::span<const Instruction> instructions) {
  // In a wave any thread takes any block, and only integers give the same totals in every order.
  const bool has_waves = std::ranges::any_of(
      instructions, [](const Instruction& x) { return NeedsWaves(x) && !IsNarrowScatter(x); });
  const auto accumulates = [&](const Instruction& x) {
    return IsNarrowScatter(x) && !(has_waves && IsFloat(x.dtype));
  };

  // Which instructions are read by something other than the scatters that are rewritten.
  Array<uint8_t> is_read(instructions.size());
  for (size_t id = instructions.size(); id-- > 0;) {
    const Instruction& x = instructions[id];
    if (accumulates(x) || (x.opcode == kStore && x.output < 0 && is_read[id] == 0)) continue;
    for (const InstructionId operand : x.operands) {
      if (operand != kNoInstruction) is_read[operand] = 1;
    }
  }

  Rewriter rewriter;
  Formula& code = rewriter.code;
  const auto first_with_same_rows = [&](const Instruction& resolve) {
    const Instruction* const found = std::ranges::find_if(
        code.instructions, [&](const Instruction& other) { return GiveSameRows(other, resolve); });
    return found != code.instructions.end()
               ? static_cast<InstructionId>(found - code.instructions.begin())
               : code.Add(resolve);
  };
  Array<InstructionId> ids;  // The new id for each old one.
  for (Instruction next : instructions) {
    const bool is_unread = is_read[ids.size()] == 0;
    for (InstructionId& operand : next.operands) {
      if (operand != kNoInstruction) operand = ids[operand];
    }
    if (accumulates(next)) {
      for (InstructionId& operand : std::span(next.operands, 2)) {
        if (code[operand].opcode == kStore) operand = code[operand].operands[0];
      }
      next.operands[0] = first_with_same_rows(code[next.operands[0]]);
      rewriter.AddScatter(next);
      ids.push_back(kNoInstruction);
    } else if (is_unread && next.opcode == kStore && next.output < 0) {
      ids.push_back(next.operands[0]);
    } else {
      ids.push_back(is_unread && next.opcode == kResolve ? first_with_same_rows(next)
                                                         : code.Add(next));
    }
  }
  rewriter.EmitGroups();
  return std::move(code.instructions);
}

}  // namespace strew
