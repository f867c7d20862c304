#include "regions/generator/translate.h"

#include <algorithm>
#include <limits>

#include "core/tuning.h"
#include "dense/elementwise.h"
#include "kernels/totals.h"
#include "regions/generator/lanes.h"

namespace strew::generator {
namespace {

using enum DType;
using enum Op;
using Kind = MapFunction::Kind;

// The interpreter's kernels reduce a row in several interleaved totals, one for each lane of a
// vector, and then add those in pairs. The same order gives the same bits. This returns the number
// of totals, or 0 where the kernel's order is more involved.
size_t InterleavedTotals(const Instruction& x) {
  const size_t length = x.split.length;
  const bool is_dot = x.opcode == Opcode::kDot;
  if (!IsFloat(x.dtype)) return 1;
  if (x.dtype == kFloat64) return x.split.inner > 1 ? (length < 4 ? 1 : 0) : (length < 8 ? 2 : 0);
  if (is_dot) return length < 16 ? 4 : 0;
  return x.split.inner > 1 || length < 4 ? 1 : 4;
}

bool HasMap(const Region& region, const Instruction& map) {
  const DType dtype = region[map.operands[0]].dtype;
  if (map.function.kind == Kind::kUnary) return HasUnary(map.function.unary);
  if (map.function.kind != Kind::kBinary) return true;
  const Binary op = map.function.binary;
  return region[map.operands[1]].dtype == dtype && (Compares(op) || map.dtype == dtype) &&
         HasBinary(op, dtype);
}

Binary BinaryOf(Reduce reduce) {
  return IsSum(reduce) ? Binary::kAdd : reduce == Reduce::kMin ? Binary::kMin : Binary::kMax;
}

class Translator {
 public:
  Translator(const Region& region, uint8_t* const* addresses, Loop& loop)
      : region_(region),
        addresses_(addresses),
        loop_(loop),
        arithmetic_(loop),
        lanes_(loop),
        results_(region.instructions.size()) {}

  void Add(InstructionId id);
  // Writes results to their places in memory.
  void Store(std::span<const InstructionId> ids);

 private:
  NodeId AddressOfTurn(InstructionId id);
  const FourRows& Operand(InstructionId id);
  FourRows Compute(const Instruction& x, size_t width);

  FourRows Combine(Binary op, const FourRows& a, const FourRows& b);
  FourRows Cast(const FourRows& x, DType dtype);
  FourRows Select(const FourRows& condition, const FourRows& a, const FourRows& b);
  FourRows Number(Element bits, DType dtype, size_t width);
  FourRows Map(const Instruction& map);

  Quad NarrowIndex(Quad index, DType dtype);
  FourRows Resolve(const Instruction& resolve);
  Array<NodeId> RowAddresses(InstructionId rows, InstructionId table, size_t last_row,
                             size_t row_bytes);
  FourRows Pick(InstructionId table, InstructionId rows, size_t run);
  FourRows PickInRows(const Instruction& pick, size_t width);
  FourRows FillSkipped(const Instruction& pick, const FourRows& picked);
  void Accumulate(InstructionId id);

  FourRows Reduce(const Instruction& x, const FourRows& terms);
  FourRows Factor(const Instruction& dot, int side, size_t width);
  FourRows Argmax(const Instruction& argmax, size_t width);

  const Region& region_;
  uint8_t* const* addresses_;
  Loop& loop_;
  Arithmetic arithmetic_;
  Lanes lanes_;
  Array<FourRows> results_;  // Empty until an instruction is translated, or its result loaded.
};

// The elements at position `at` of the middle axis, where each row is [any, length, inner].
FourRows SliceAt(const FourRows& x, const AxisSplit& split, size_t at) {
  return x.Columns(x.width / split.length, [&](size_t column) {
    return (column / split.inner * split.length + at) * split.inner + column % split.inner;
  });
}

// Repeats each run of `inner` elements `times` times.
FourRows Repeat(const FourRows& x, size_t times, size_t inner) {
  return x.Columns(x.width * times, [&](size_t column) {
    return column / (times * inner) * inner + column % inner;
  });
}

// Repeats whole rows until they are `width` wide.
FourRows Tile(const FourRows& x, size_t width) { return Repeat(x, width / x.width, x.width); }

// Each of `parts` parts of a row of `a`, followed by the same part of `b`.
FourRows Join(const FourRows& a, const FourRows& b, size_t parts) {
  FourRows joined{a.dtype, a.width + b.width, {}};
  for (size_t part = 0; part < 4 * parts; ++part) {
    for (const FourRows* side : {&a, &b}) {
      const size_t count = side->width / parts;
      joined.elements.Append({side->elements.data() + part * count, count});
    }
  }
  return joined;
}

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

FourRows Translator::Combine(Binary op, const FourRows& a, const FourRows& b) {
  return lanes_.Map(Compares(op) ? kBool : a.dtype, Array<FourRows>{a, b},
                    [&](const Quad* x) { return arithmetic_.Combine(op, a.dtype, x[0], x[1]); });
}

FourRows Translator::Cast(const FourRows& x, DType dtype) {
  if (x.dtype == dtype) return x;
  return lanes_.Map(dtype, {&x, 1},
                    [&](const Quad* quad) { return arithmetic_.Cast(*quad, x.dtype, dtype); });
}

FourRows Translator::Select(const FourRows& condition, const FourRows& a, const FourRows& b) {
  return lanes_.Map(a.dtype, Array<FourRows>{condition, a, b},
                    [&](const Quad* x) { return arithmetic_.Select(x[0], x[1], x[2]); });
}

FourRows Translator::Number(Element bits, DType dtype, size_t width) {
  const Quad quad = bits == 0 ? arithmetic_.Zero(dtype) : arithmetic_.Number(bits, dtype);
  return Tile(Lanes::Column(quad, dtype), width);
}

FourRows Translator::Map(const Instruction& map) {
  const FourRows& x = Operand(map.operands[0]);
  const auto operand = [&](int slot) -> const FourRows& { return Operand(map.operands[slot]); };
  switch (map.function.kind) {
    case Kind::kUnary:
      return lanes_.Map(map.dtype, {&x, 1}, [&](const Quad* quad) {
        return arithmetic_.Transform(map.function.unary, map.dtype, *quad);
      });
    case Kind::kBinary:
      return Combine(map.function.binary, x, operand(1));
    case Kind::kSelect:
      return Select(x, operand(1), operand(2));
    default:
      return Combine(Binary::kMin, Combine(Binary::kMax, x, operand(1)), operand(2));
  }
}

// Saturates to int32, so an index that was out of range stays so, on the same side.
Quad Translator::NarrowIndex(Quad index, DType dtype) {
  const NodeId most = loop_.Splat(std::numeric_limits<int32_t>::max());
  if (dtype == kUint32) return {loop_.Apply(kI32x4MinU, index.low, most)};
  if (!IsWide(dtype)) return index;
  const auto sign_of = [&](NodeId x) { return loop_.Apply(kI32x4ShrS, x, loop_.Integer(31)); };
  const NodeId low = arithmetic_.LowWords(index);
  const NodeId high = arithmetic_.HighWords(index);
  const NodeId sign = dtype == kInt64 ? sign_of(high) : loop_.Splat(0);
  const NodeId fits = loop_.Apply(kAnd, loop_.Apply(kI32x4Eq, high, sign),
                                  loop_.Apply(kI32x4Eq, sign_of(low), sign));
  return {loop_.Apply(kBitselect, low, loop_.Apply(kXor, most, sign), fits)};
}

// Every row number that this gives is within the table, or else kSkipped: for any other index the
// function has returned before a later statement can use it.
FourRows Translator::Resolve(const Instruction& resolve) {
  const Addressing& addressing = *resolve.addressing;
  const FourRows& indices = Operand(resolve.operands[0]);
  const auto depth = static_cast<size_t>(addressing.depth);
  const auto splat = [&](uint32_t value) { return loop_.Apply(kSplat, loop_.Argument(value)); };
  Array<FourRows> coordinates;
  for (size_t axis = 0; axis < depth; ++axis)
    coordinates.push_back(depth == 1 ? indices : SliceAt(indices, {0, depth, 1}, axis));

  const auto resolve_four = [&](const Quad* given, bool wants_outside) -> Quad {
    NodeId row = kNoNode;
    NodeId is_outside = kNoNode;
    for (size_t axis = 0; axis < depth; ++axis) {
      const NodeId size = splat(addressing.sizes[axis]);
      // Unless negative indices have a meaning, any 32 bits can be checked as unsigned.
      const bool is_checked_as_is =
          indices.dtype == kUint32 && !Wraps(resolve.bounds) && !Clamps(resolve.bounds);
      NodeId index = (is_checked_as_is ? given[axis] : NarrowIndex(given[axis], indices.dtype)).low;
      if (Wraps(resolve.bounds)) {
        const NodeId is_negative = loop_.Apply(kI32x4ShrS, index, loop_.Integer(31));
        index = loop_.Apply(kI32x4Add, index, loop_.Apply(kAnd, is_negative, size));
      }
      if (Clamps(resolve.bounds)) {
        index = loop_.Apply(kI32x4MinS, loop_.Apply(kI32x4MaxS, index, loop_.Splat(0)),
                            splat(addressing.sizes[axis] - 1));
      }
      const NodeId is_beyond = loop_.Apply(kI32x4LeU, size, index);
      is_outside = axis == 0 ? is_beyond : loop_.Apply(kOr, is_outside, is_beyond);
      if (addressing.strides[axis] != 1)
        index = loop_.Apply(kI32x4Mul, index, splat(addressing.strides[axis]));
      row = axis == 0 ? index : loop_.Apply(kI32x4Add, row, index);
    }
    if (wants_outside) return {is_outside};
    return {resolve.bounds == Bounds::kSkip ? loop_.Apply(kOr, row, is_outside) : row};
  };

  if (resolve.bounds != Bounds::kSkip && !Clamps(resolve.bounds)) {
    const FourRows outside = lanes_.Map(
        kBool, coordinates, [&](const Quad* given) { return resolve_four(given, true); }, false);
    Array<NodeId> masks;
    NodeId any = kNoNode;
    for (const Lane& lane : outside.elements) {
      if (masks.Contains(lane.vector)) continue;
      masks.push_back(lane.vector);
      any = any == kNoNode ? lane.vector : loop_.Apply(kOr, any, lane.vector);
    }
    loop_.FailIf(loop_.Apply(kAnyTrue, any));
  }
  return lanes_.Map(
      kUint32, coordinates, [&](const Quad* given) { return resolve_four(given, false); }, false);
}

// The address in `table` of each pick's row. A skipped pick gets that of `last_row`.
Array<NodeId> Translator::RowAddresses(InstructionId rows, InstructionId table, size_t last_row,
                                       size_t row_bytes) {
  FourRows numbers = Operand(rows);
  if (region_[rows].opcode != Opcode::kResolve || region_[rows].bounds == Bounds::kSkip)
    numbers = Combine(Binary::kMin, numbers, Number(last_row, kUint32, numbers.width));
  const NodeId bytes = loop_.Integer(static_cast<uint32_t>(row_bytes));
  Array<NodeId> addresses;
  for (const Lane& number : numbers.elements) {
    addresses.push_back(loop_.Apply(kI32Add, loop_.Address(table),
                                    loop_.Apply(kI32Mul, lanes_.Scalar(number), bytes)));
  }
  return addresses;
}

FourRows Translator::Pick(InstructionId table, InstructionId rows, size_t run) {
  const Instruction& x = region_[table];
  return lanes_.Gather(RowAddresses(rows, table, x.size / run - 1, run * SizeOf(x.dtype)), x.dtype,
                       run);
}

FourRows Translator::PickInRows(const Instruction& pick, size_t width) {
  const std::span<const uint32_t> rows = PickedColumns(region_, pick, addresses_);
  const size_t run = region_[pick.operands[1]].addressing->width;
  const size_t planes = pick.rows / region_.rows;
  const FourRows& x = Operand(pick.operands[0]);
  return Join(x, Number(pick.fill, x.dtype, 1), 1).Columns(width, [&](size_t column) {
    const uint32_t row = rows[column / run % rows.size()];
    if (row == kSkipped) return x.width;
    return column / (run * rows.size()) * (x.width / planes) + row * run + column % run;
  });
}

FourRows Translator::FillSkipped(const Instruction& pick, const FourRows& picked) {
  const Instruction& resolve = region_[pick.operands[1]];
  if (resolve.bounds != Bounds::kSkip) return picked;
  const FourRows& rows = Operand(pick.operands[1]);
  const FourRows is_kept = Combine(Binary::kNotEqual, rows, Number(kSkipped, kUint32, rows.width));
  return Select(Repeat(is_kept, resolve.addressing->width, 1), picked,
                Number(pick.fill, pick.dtype, picked.width));
}

// For each pick in turn, updates its record in the table: a vector of columns at a time, then
// halves of one.
void Translator::Accumulate(InstructionId id) {
  const Instruction& x = region_[id];
  const size_t size = SizeOf(x.dtype);
  const FourRows& updates = Operand(x.operands[1]);
  const Array<NodeId> addresses =
      RowAddresses(x.operands[0], id, x.addressing->rows, x.columns.stride * size);
  const size_t picks = addresses.size() / 4;
  const size_t columns = updates.width / picks;
  const Op widen = updates.dtype == kFloat32 ? kPromote
                   : updates.dtype == kInt32 ? kExtend32To64S
                                             : kExtend32To64U;
  for (size_t pick = 0; pick < addresses.size(); ++pick) {
    for (size_t column = 0, bytes = 16; column < columns; column += bytes / size) {
      while (bytes > (columns - column) * size) bytes /= 2;
      NodeId update =
          lanes_.Run(updates, pick / picks, pick % picks * columns + column, bytes / size);
      if (SizeOf(updates.dtype) < size) update = loop_.Apply(widen, update);
      const NodeId old = loop_.Reload(LoadOf(bytes), addresses[pick], column * size);
      loop_.Store(StoreOf(bytes), addresses[pick], column * size,
                  arithmetic_.CombineVectors(BinaryOf(x.reduce), x.dtype, old, update));
    }
  }
}

FourRows Translator::Reduce(const Instruction& x, const FourRows& given) {
  const AxisSplit& split = x.split;
  const bool is_mean = x.reduce == Reduce::kMean;
  const FourRows terms = is_mean && split.inner <= kWidestExactMean ? Cast(given, kFloat64) : given;
  const Binary op = BinaryOf(x.reduce);
  Array<FourRows> totals;
  const size_t count = std::min(InterleavedTotals(x), split.length);
  for (size_t at = 0; at < split.length; ++at) {
    FourRows term = SliceAt(terms, split, at);
    if (at < count) {
      totals.push_back(std::move(term));
    } else {
      totals[at % count] = Combine(op, totals[at % count], term);
    }
  }
  for (size_t half = count / 2; half > 0; half /= 2) {
    for (size_t at = 0; at < half; ++at) totals[at] = Combine(op, totals[at], totals[at + half]);
  }
  FourRows result = totals[0];
  const auto number = [&](double value) {
    return Number(ElementOf(value, terms.dtype), terms.dtype, result.width);
  };
  // The kernels' totals start from 0, so they are never -0.
  if (IsSum(x.reduce) && IsFloat(x.dtype)) result = Combine(op, result, number(0));
  if (is_mean) result = Combine(Binary::kDiv, result, number(static_cast<double>(split.length)));
  return Cast(result, x.dtype);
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

// Goes from the last position to the first, so that the first maximum is the one that stays.
FourRows Translator::Argmax(const Instruction& argmax, size_t width) {
  const AxisSplit& split = argmax.split;
  FourRows is_peak = Operand(argmax.operands[0]);
  if (is_peak.dtype != kBool) {
    Instruction peaks = argmax;
    peaks.dtype = is_peak.dtype;
    peaks.reduce = Reduce::kMax;
    is_peak = Combine(Binary::kSame, is_peak, Repeat(Reduce(peaks, is_peak), split.length, 1));
  }
  FourRows position = Number(split.length - 1, argmax.dtype, width);
  for (size_t at = split.length - 1; at-- > 0;)
    position = Select(SliceAt(is_peak, split, at), Number(at, argmax.dtype, width), position);
  return position;
}

FourRows Translator::Compute(const Instruction& x, size_t width) {
  const auto operand = [&](int slot) -> const FourRows& { return Operand(x.operands[slot]); };
  switch (x.opcode) {
    case Opcode::kMap:
      return Map(x);
    case Opcode::kCast:
      return Cast(operand(0), x.dtype);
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
      return Resolve(x);
    case Opcode::kPick:
      return FillSkipped(x, Pick(x.operands[0], x.operands[1], x.size / x.rows));
    case Opcode::kPickInRows:
      return PickInRows(x, width);
    case Opcode::kReduce:
      return Reduce(x, operand(0));
    case Opcode::kDot:
      return Reduce(x, Combine(Binary::kMul, Factor(x, 0, width), Factor(x, 1, width)));
    case Opcode::kArgmax:
      return Argmax(x, width);
    default:  // kStore.
      return operand(0);
  }
}

void Translator::Add(InstructionId id) {
  if (region_[id].opcode == Opcode::kAccumulate) return Accumulate(id);
  results_[id] = Compute(region_[id], WidthOf(region_, id));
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
      return !x.is_exact && InterleavedTotals(x) > 0;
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
               const Array<InstructionId>& resolved, uint8_t* const* addresses, Loop& loop) {
  Array<uint8_t> is_within(region.instructions.size());
  Translator translator(region, addresses, loop);
  for (const InstructionId id : run) {
    if (!resolved.Contains(id)) translator.Add(id);
    is_within[id] = 1;
  }
  Array<InstructionId> stored;
  const auto store = [&](InstructionId id) {
    const bool has_result = id != kNoInstruction && region[id].opcode != Opcode::kAccumulate;
    if (has_result && is_within[id] != 0 && !stored.Contains(id) && !resolved.Contains(id))
      stored.push_back(id);
  };
  for (InstructionId id = 0; static_cast<size_t>(id) < is_within.size(); ++id) {
    if (region[id].opcode == Opcode::kStore) store(id);
    if (is_within[id] == 0 && region[id].location != Location::kNowhere)
      std::ranges::for_each(region[id].operands, store);
  }
  translator.Store(stored);
}

void TranslateResolves(const Region& region, std::span<const InstructionId> run,
                       const Array<InstructionId>& resolves, uint8_t* const* addresses,
                       Loop& loop) {
  Translator translator(region, addresses, loop);
  for (const InstructionId id : run) {
    // Only these two print statements. Of the rest, the loop prints what the row numbers need.
    const Opcode opcode = region[id].opcode;
    if (opcode == Opcode::kResolve ? resolves.Contains(id) : opcode != Opcode::kAccumulate)
      translator.Add(id);
  }
  translator.Store(resolves);
}

}  // namespace strew::generator
