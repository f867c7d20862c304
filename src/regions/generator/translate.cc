#include "regions/generator/translate.h"

#include <algorithm>

#include "core/tuning.h"
#include "dense/elementwise.h"
#include "kernels/masks.h"
#include "regions/generator/index_ops.h"
#include "regions/generator/row_ops.h"

namespace strew::generator {
namespace {

using enum DType;
using enum Op;
using Kind = MapFunction::Kind;

bool HasMap(const Region& region, const Instruction& map) {
  const DType dtype = region[map.operands[0]].dtype;
  if (map.function.kind == Kind::kUnary) return HasUnary(map.function.unary);
  if (map.function.kind != Kind::kBinary) return true;
  const Binary op = map.function.binary;
  return region[map.operands[1]].dtype == dtype && (Compares(op) || map.dtype == dtype) &&
         HasBinary(op, dtype);
}

class Translator {
 public:
  Translator(const Region& region, uint8_t* const* addresses, Loop& loop)
      : region_(region),
        addresses_(addresses),
        loop_(loop),
        lanes_(loop),
        rows_(loop),
        indices_(loop),
        results_(region.instructions.size()) {}

  void Add(InstructionId id);
  // Follows Add. It prints a check if the instruction is a sum that must be exact.
  void CheckSums(InstructionId id);
  // Writes results to their places in memory.
  void Store(std::span<const InstructionId> ids);

 private:
  NodeId AddressOfTurn(InstructionId id);
  const FourRows& Operand(InstructionId id);
  FourRows Compute(const Instruction& x, size_t width);
  FourRows Map(const Instruction& map);
  Array<NodeId> RowAddresses(InstructionId rows, InstructionId table, const FourRows& spare,
                             size_t row_bytes);
  FourRows Pick(InstructionId table, InstructionId rows, size_t run);
  FourRows PickInRows(const Instruction& pick, size_t width);
  FourRows FillSkipped(const Instruction& pick, const FourRows& picked);
  FourRows Factor(const Instruction& dot, int side, size_t width);

  const Region& region_;
  uint8_t* const* addresses_;
  Loop& loop_;
  Lanes lanes_;
  RowOps rows_;
  IndexOps indices_;
  Array<FourRows> results_;  // Empty until an instruction is translated, or its result loaded.
};

NodeId Translator::AddressOfTurn(InstructionId id) {
  const auto row_bytes = static_cast<uint32_t>(WidthOf(region_, id) * SizeOf(region_[id].dtype));
  return loop_.Apply(kI32Add, loop_.Address(id),
                     loop_.Apply(kI32Mul, loop_.Row(), loop_.Integer(row_bytes)));
}

const FourRows& Translator::Operand(InstructionId id) {
  FourRows& result = results_[id];
  if (result.width > 0) return result;
  const Instruction& x = region_[id];
  if (x.IsInvariant()) return result = lanes_.LoadInvariant(loop_.Address(id), x.dtype, x.size);
  if (x.opcode == Opcode::kTile) return result = Tile(Operand(x.operands[0]), WidthOf(region_, id));
  return result = lanes_.Load(AddressOfTurn(id), x.dtype, WidthOf(region_, id));
}

FourRows Translator::Map(const Instruction& map) {
  const FourRows& x = Operand(map.operands[0]);
  const auto operand = [&](int slot) -> const FourRows& { return Operand(map.operands[slot]); };
  switch (map.function.kind) {
    case Kind::kUnary:
      return rows_.Transform(map.function.unary, x);
    case Kind::kBinary:
      return rows_.Combine(map.function.binary, x, operand(1));
    case Kind::kSelect:
      return rows_.Select(x, operand(1), operand(2));
    default:
      return rows_.Combine(Binary::kMin, rows_.Combine(Binary::kMax, x, operand(1)), operand(2));
  }
}

// The address in `table` of each pick's row. A skipped pick gets the row that `spare` has for it.
Array<NodeId> Translator::RowAddresses(InstructionId rows, InstructionId table,
                                       const FourRows& spare, size_t row_bytes) {
  FourRows numbers = Operand(rows);
  if (region_[rows].opcode != Opcode::kResolve || region_[rows].bounds == Bounds::kSkip)
    numbers = rows_.Combine(Binary::kMin, numbers, Tile(spare, numbers.width));
  return indices_.Addresses(numbers, loop_.Address(table), row_bytes);
}

FourRows Translator::Pick(InstructionId table, InstructionId rows, size_t run) {
  const Instruction& x = region_[table];
  const FourRows last_row = rows_.Number(x.size / run - 1, kUint32, 1);
  return lanes_.Gather(RowAddresses(rows, table, last_row, run * SizeOf(x.dtype)), x.dtype, run);
}

FourRows Translator::PickInRows(const Instruction& pick, size_t width) {
  const std::span<const uint32_t> rows = PickedColumns(region_, pick, addresses_);
  const size_t run = region_[pick.operands[1]].addressing->width;
  const size_t planes = pick.rows / region_.rows;
  const FourRows& x = Operand(pick.operands[0]);
  return Join(x, rows_.Number(pick.fill, x.dtype, 1), 1).Columns(width, [&](size_t column) {
    const uint32_t row = rows[column / run % rows.size()];
    if (row == kSkipped) return x.width;
    return column / (run * rows.size()) * (x.width / planes) + row * run + column % run;
  });
}

FourRows Translator::FillSkipped(const Instruction& pick, const FourRows& picked) {
  const Instruction& resolve = region_[pick.operands[1]];
  if (resolve.bounds != Bounds::kSkip) return picked;
  const FourRows& rows = Operand(pick.operands[1]);
  const FourRows is_kept =
      rows_.Combine(Binary::kNotEqual, rows, rows_.Number(kSkipped, kUint32, rows.width));
  return rows_.Select(Repeat(is_kept, resolve.addressing->width, 1), picked,
                      rows_.Number(pick.fill, pick.dtype, picked.width));
}

// One side of a dot product, as `width` runs for each row.
FourRows Translator::Factor(const Instruction& dot, int side, size_t width) {
  const InstructionId table = dot.operands[2 * side];
  const InstructionId rows = dot.operands[2 * side + 1];
  const size_t length = dot.split.length;
  if (region_[rows].opcode != Opcode::kPattern) return Pick(table, rows, length);
  const RowPattern& pattern = region_[rows].pattern;
  return Operand(table).Columns(width * length, [&](size_t column) {
    const size_t at = column / length;
    const size_t row = at / pattern.period / pattern.repeats * pattern.period + at % pattern.period;
    return row * length + column % length;
  });
}

FourRows Translator::Compute(const Instruction& x, size_t width) {
  const auto operand = [&](int slot) -> const FourRows& { return Operand(x.operands[slot]); };
  switch (x.opcode) {
    case Opcode::kMap:
      return Map(x);
    case Opcode::kCast:
      return rows_.Cast(operand(0), x.dtype);
    case Opcode::kRepeat:
      return Repeat(operand(0), x.split.length, x.split.inner);
    case Opcode::kColumns:
      return operand(0).Columns(width, [&](size_t column) {
        return column / x.columns.count * x.columns.stride + x.columns.first +
               column % x.columns.count;
      });
    case Opcode::kJoin:
      return Join(operand(0), operand(1), x.rows / region_.rows);
    case Opcode::kResolve:
      return indices_.Resolve(x, operand(0));
    case Opcode::kPick:
      return FillSkipped(x, Pick(x.operands[0], x.operands[1], x.size / x.rows));
    case Opcode::kPickInRows:
      return PickInRows(x, width);
    case Opcode::kReduce:
      return rows_.Reduce(x, operand(0));
    case Opcode::kDot:
      return rows_.Reduce(x, rows_.Combine(Binary::kMul, Factor(x, 0, width), Factor(x, 1, width)));
    case Opcode::kArgmax:
      return rows_.Argmax(x, operand(0));
    default:  // kStore.
      return operand(0);
  }
}

void Translator::Add(InstructionId id) {
  const Instruction& x = region_[id];
  if (x.opcode == Opcode::kAccumulate) {
    static_assert(kSpareRows == 4, "each of a turn's four rows has a spare record");
    const auto spare = [&](size_t row) {
      return rows_.Number(x.addressing->rows + row, kUint32, 1);
    };
    FourRows spares = spare(0);
    for (size_t row = 1; row < 4; ++row) spares.elements[row] = spare(row).elements[row];
    const size_t record_bytes = x.columns.stride * SizeOf(x.dtype);
    indices_.Accumulate(x, RowAddresses(x.operands[0], id, spares, record_bytes),
                        Operand(x.operands[1]));
    return;
  }
  results_[id] = Compute(x, WidthOf(region_, id));
}

void Translator::CheckSums(InstructionId id) {
  const Instruction& x = region_[id];
  if (x.opcode == Opcode::kReduce && x.is_exact)
    rows_.CheckSums(x, Operand(x.operands[0]), results_[id]);
}

// A result may have been given the scratch space of an operand, so all are computed before the
// first is stored.
void Translator::Store(std::span<const InstructionId> ids) {
  Array<Array<NodeId>> packed;
  for (const InstructionId id : ids) {
    for (const NodeId vector : packed.push_back(lanes_.Pack(results_[id]))) loop_.Evaluate(vector);
  }
  for (size_t at = 0; at < ids.size(); ++at) {
    const FourRows& result = results_[ids[at]];
    lanes_.Store(AddressOfTurn(ids[at]), packed[at], 4 * result.width * SizeOf(result.dtype));
  }
}

}  // namespace

bool CanTranslate(const Region& region, InstructionId id) {
  const Instruction& x = region[id];
  const auto is_narrow = [&](InstructionId each) {
    return each == kNoInstruction ||
           (region[each].dtype != kFloat16 &&
            (region[each].IsInvariant() || WidthOf(region, each) <= tuning::kWidestGeneratedRow));
  };
  if (!std::ranges::all_of(x.operands, is_narrow)) return false;
  if (x.opcode == Opcode::kAccumulate) return true;
  if (!is_narrow(id)) return false;
  switch (x.opcode) {
    case Opcode::kMap:
      return HasMap(region, x);
    case Opcode::kCast:
      return HasCast(region[x.operands[0]].dtype, x.dtype);
    case Opcode::kResolve:
      return x.addressing->depth > 0 && x.addressing->base.rank == 0;
    case Opcode::kDot:
      // The dots of a gradient have a kernel that goes over NaNs a second time.
      return x.function.binary == Binary::kMul &&
             WidthOf(region, id) * x.split.length <= tuning::kWidestGeneratedRow &&
             InterleavedTotals(x) > 0;
    case Opcode::kReduce:
      return !(x.is_exact && IsWide(x.dtype)) && InterleavedTotals(x) > 0;
    case Opcode::kRepeat:
    case Opcode::kColumns:
    case Opcode::kJoin:
    case Opcode::kPick:
    case Opcode::kPickInRows:
    case Opcode::kArgmax:
    case Opcode::kStore:
      return true;
    default:
      return false;
  }
}

std::span<const uint32_t> PickedColumns(const Region& region, const Instruction& pick,
                                        uint8_t* const* addresses) {
  const InstructionId rows = pick.operands[1];
  return {reinterpret_cast<const uint32_t*>(addresses[rows]), region[rows].size};
}

void Translate(const Region& region, std::span<const InstructionId> run,
               const Array<InstructionId>& early, uint8_t* const* addresses, Loop& loop) {
  Array<uint8_t> is_within(region.instructions.size());
  Translator translator(region, addresses, loop);
  for (const InstructionId id : run) {
    is_within[id] = 1;
    if (early.Contains(id)) continue;
    translator.Add(id);
    translator.CheckSums(id);
  }
  Array<InstructionId> stored;
  const auto store = [&](InstructionId id) {
    const bool has_result = id != kNoInstruction && region[id].opcode != Opcode::kAccumulate;
    if (has_result && is_within[id] != 0 && !stored.Contains(id) && !early.Contains(id))
      stored.push_back(id);
  };
  for (InstructionId id = 0; static_cast<size_t>(id) < is_within.size(); ++id) {
    if (region[id].opcode == Opcode::kStore) store(id);
    if (is_within[id] == 0 && region[id].location != Location::kNowhere)
      std::ranges::for_each(region[id].operands, store);
  }
  translator.Store(stored);
}

void TranslateEarly(const Region& region, std::span<const InstructionId> run,
                    const Array<InstructionId>& early, uint8_t* const* addresses, Loop& loop) {
  Translator translator(region, addresses, loop);
  for (const InstructionId id : run) {
    // Only these two print statements. Of the rest, the loop prints what `early` needs.
    const Opcode opcode = region[id].opcode;
    if (opcode == Opcode::kResolve ? early.Contains(id) : opcode != Opcode::kAccumulate)
      translator.Add(id);
    if (early.Contains(id)) translator.CheckSums(id);
  }
  translator.Store(early);
}

}  // namespace strew::generator
