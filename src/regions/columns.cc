#include "regions/columns.h"

#include <algorithm>

namespace strew {

InstructionId TakeColumns(Formula& formula, InstructionId x, const ColumnRange& columns) {
  if (columns.count == columns.stride) return x;
  const Instruction& from = formula[x];
  const size_t rows = from.size / columns.stride;
  Instruction taken{Opcode::kColumns, from.dtype, rows * columns.count,
                    from.IsInvariant() ? 0 : rows};
  taken.operands[0] = x;
  taken.columns = columns;
  if (from.IsInvariant()) taken.split.outer = rows;
  return formula.Add(taken);
}

InstructionId PadColumns(Formula& formula, InstructionId x, const ColumnRange& columns) {
  const DType dtype = formula[x].dtype;
  const size_t rows = formula[x].size / columns.count;
  const size_t after = columns.stride - columns.first - columns.count;
  Array<InstructionId> parts;
  if (columns.first > 0) parts.push_back(formula.Constant(0, dtype, rows * columns.first));
  parts.push_back(x);
  if (after > 0) parts.push_back(formula.Constant(0, dtype, rows * after));
  return JoinColumns(formula, parts, rows);
}

Array<ColumnRange> KnownColumns(const Tensor& indices, const Addressing& addressing,
                                Bounds bounds) {
  const size_t width = addressing.width;
  if (!indices.storage || addressing.batches > 1 || addressing.planes == 1 ||
      !addressing.IsIndexTheRow() ||
      std::max(addressing.rows, addressing.picks) > kWidestNarrowRow / width) {
    return {};
  }
  const auto length = static_cast<int64_t>(addressing.rows);
  Array<ColumnRange> ranges;
  for (size_t pick = 0; pick < addressing.picks; ++pick) {
    int64_t index = indices.IntegerAt(pick);
    if (index < 0 && Wraps(bounds)) index += length;
    if (index < 0 || index >= length) return {};
    const size_t first = static_cast<size_t>(index) * width;
    if (ranges.empty() || ranges.back().first + ranges.back().count != first)
      ranges.push_back({.first = first, .stride = addressing.rows * width});
    ranges.back().count += width;
  }
  return ranges;
}

// Joining halves copies each element fewer times than adding one part after another.
InstructionId JoinColumns(Formula& formula, std::span<const InstructionId> parts, size_t rows) {
  if (parts.size() == 1) return parts[0];
  const size_t half = (parts.size() + 1) / 2;
  const InstructionId left = JoinColumns(formula, parts.first(half), rows);
  const InstructionId right = JoinColumns(formula, parts.subspan(half), rows);
  return formula.Add({Opcode::kJoin,
                      formula[left].dtype,
                      formula[left].size + formula[right].size,
                      rows,
                      {left, right, kNoInstruction, kNoInstruction}});
}

}  // namespace strew
