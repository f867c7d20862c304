// The interpreter: what each opcode does to one block. Nothing here allocates or throws, so any
// thread may run it.
#include "regions/block.h"

#include <algorithm>

#include "dense/exact_blocks.h"
#include "dense/reduce.h"
#include "kernels/accumulate.h"
#include "kernels/cast.h"
#include "kernels/coded_rows.h"
#include "kernels/columns.h"
#include "kernels/copy.h"
#include "kernels/cotangent.h"
#include "kernels/dot.h"
#include "kernels/fetch.h"
#include "kernels/normalize.h"
#include "kernels/reduce.h"
#include "kernels/repeat.h"
#include "kernels/resolve.h"
#include "kernels/short_axis.h"

namespace strew {
namespace {

using enum Opcode;

void WritePattern(const RowPattern& pattern, size_t count, uint32_t* rows) {
  const auto [period, repeats] = pattern;
  for (size_t at = 0; at < count; ++at)
    rows[at] = static_cast<uint32_t>(at / period / repeats * period + at % period);
}

void Dot(const Region& region, const Instruction& dot, uint8_t* const* at, uint8_t* out,
         size_t count) {
  const size_t size = SizeOf(dot.dtype);
  const size_t length = dot.split.length;
  const size_t row_bytes = length * size;
  const DotKernel kernel =
      dot.function.binary == Binary::kGradMul ? GradDotKernel(dot.dtype) : DotKernelFor(dot.dtype);
  // A factor that is too large for the cache is prefetched if it is a gathered table, and streamed
  // if it is an input that is read in order.
  const auto is_far = [&](int side, bool is_gathered) {
    const Instruction& table = region[dot.operands[2 * side]];
    return table.IsInvariant() == is_gathered && (is_gathered || table.opcode == kInput) &&
           ExceedsCache(table.size * size);
  };
  const bool prefetches = is_far(0, true) || is_far(1, true);
  const bool streams =
      (is_far(0, false) || is_far(1, false)) && length >= tuning::kLeastLengthToDotApart;
  const size_t most = prefetches ? (RowsToPrefetch(2 * row_bytes) + 3) & ~size_t{3} : count;
  const auto is_in_order = [&](int side) {
    const Instruction& rows = region[dot.operands[2 * side + 1]];
    return rows.opcode == kPattern && rows.pattern.repeats == 1;
  };
  size_t done = 0;
  // If both sides are consecutive rows, the kernel can take them as the heads of one long row,
  // without looking up any row numbers.
  if (is_in_order(0) && is_in_order(1) && count >= 4 && !streams &&
      TakesHeads(dot.dtype, 4, length)) {
    const uint32_t first = 0;
    done = count & ~size_t{3};
    kernel({out, at[dot.operands[0]], &first, at[dot.operands[2]], &first, 1, length, done});
  }
  while (done < count) {
    const size_t left = count - done;
    const size_t taken = left < 4 ? left : std::min(most, left & ~size_t{3});
    const uint32_t* rows[2];
    uint32_t padded[2][4];  // The kernel reads four row numbers at a time, so the last is repeated.
    for (int side = 0; side < 2; ++side) {
      rows[side] = reinterpret_cast<const uint32_t*>(at[dot.operands[2 * side + 1]]) + done;
      if (is_far(side, true))
        PrefetchRows(at[dot.operands[2 * side]], rows[side], taken, row_bytes);
      if (taken >= 4) continue;
      for (size_t i = 0; i < 4; ++i) padded[side][i] = rows[side][std::min(i, taken - 1)];
      rows[side] = padded[side];
    }
    kernel({out + done * size, at[dot.operands[0]], rows[0], at[dot.operands[2]], rows[1], taken,
            length, 1, streams});
    done += taken;
  }
}

void Pick(const Region& region, const Instruction& pick, uint8_t* const* at, uint8_t* out,
          size_t rows) {
  const Instruction& resolve = region[pick.operands[1]];
  const Addressing& addressing = *resolve.addressing;
  const uint8_t* const table = at[pick.operands[0]];
  const auto* const from = reinterpret_cast<const uint32_t*>(at[pick.operands[1]]);
  const size_t row_bytes = addressing.width * SizeOf(pick.dtype);
  const size_t plane_bytes = region[pick.operands[0]].size / addressing.planes * SizeOf(pick.dtype);
  const bool in_rows = pick.opcode == kPickInRows;
  PickRows({.out = out,
            .source = table,
            .from = from,
            .count = in_rows ? addressing.picks : rows,
            .row_bytes = row_bytes,
            .has_skips = resolve.bounds == Bounds::kSkip,
            .planes = in_rows ? rows : 1,
            .plane_bytes = plane_bytes,
            .fill = pick.fill,
            .fill_size = SizeOf(pick.dtype)});
}

void Decode(const Region& region, const Instruction& decode, uint8_t* const* at, uint8_t* out,
            size_t rows) {
  const auto [codes, row_numbers, scales, biases] = decode.operands;
  const auto values_of = [&](InstructionId id) {
    return RowValues{at[id], region[id].dtype, region[id].size == 1};
  };
  CodedRows table{decode.coding, at[codes], region[codes].size, decode.size / decode.rows,
                  values_of(scales)};
  if (biases != kNoInstruction) table.biases = values_of(biases);
  DecodeRows(table, reinterpret_cast<const uint32_t*>(at[row_numbers]), 0, rows,
             reinterpret_cast<float*>(out), decode.fill);
}

// `source` has either all of the updates, or all but their column of ones.
void Accumulate(const Region& region, InstructionId id, InstructionId source, uint8_t* const* at,
                size_t picks) {
  const Instruction& accumulate = region[id];
  const Instruction& updates = region[source];
  const AccumulateKernel kernel =
      AccumulateKernelFor(accumulate.reduce, updates.dtype, accumulate.dtype);
  const Accumulation job{.table = at[id],
                         .stride = accumulate.columns.stride,
                         .rows = reinterpret_cast<const uint32_t*>(at[accumulate.operands[0]]),
                         .updates = at[source],
                         .count = picks,
                         .width = updates.size / accumulate.rows,
                         .adds_ones = source != accumulate.operands[1]};
  if (region[accumulate.operands[0]].bounds != Bounds::kSkip) return kernel(job);
  AccumulateWithSkips(kernel, job, job.width * SizeOf(updates.dtype),
                      static_cast<uint32_t>(accumulate.addressing->rows));
}

}  // namespace

bool TryJoinAndAccumulate(const Region& region, InstructionId join, uint8_t* const* at,
                          size_t rows) {
  if (region[join].opcode != kJoin) return false;
  // A live kJoin has a reader, so it is never the last instruction.
  const PlacedInstruction& next = region[join + 1];
  if (next.opcode != kAccumulate || next.columns.count == next.columns.stride) return false;
  Accumulate(region, join + 1, region[join].operands[0], at, next.subrows * rows);
  return true;
}

bool RunInstruction(const Region& region, InstructionId id, uint8_t* const* at,
                    const uint8_t* input, size_t first, size_t rows) {
  const PlacedInstruction& instruction = region[id];
  const InstructionId* const operands = instruction.operands;
  const auto operand = [&](int slot) -> const PlacedInstruction& { return region[operands[slot]]; };
  const size_t count = instruction.row_size * (instruction.IsInvariant() ? 1 : rows);
  uint8_t* const out = at[id];
  if (instruction.opcode == kMap) {
    MapSource sources[3];
    for (int slot = 0; slot < 3 && operands[slot] != kNoInstruction; ++slot)
      sources[slot] = {at[operands[slot]], operand(slot).row_size > 0 ? 1U : 0U};
    instruction.kernel(out, sources, count);
    return true;
  }

  const DType dtype = instruction.dtype;
  const size_t size = SizeOf(dtype);
  const AxisSplit& split = instruction.split;
  const size_t subrows = instruction.IsInvariant() ? split.outer : instruction.subrows * rows;
  const uint8_t* const x = operands[0] != kNoInstruction ? at[operands[0]] : input;
  switch (instruction.opcode) {
    case kConstant:
      FillElements(out, instruction.constant, size, 1);
      break;
    case kTile:
      RepeatItems(out, x, 1, count > 0 ? subrows : kRepeatBytes / size, operand(0).size * size);
      break;
    case kPattern:
      WritePattern(instruction.pattern, count, reinterpret_cast<uint32_t*>(out));
      break;
    case kCast:
      CastElements(x, operand(0).dtype, out, dtype, count);
      break;
    case kRepeat:
      RepeatItems(out, x, subrows, split.length, split.inner * size);
      break;
    case kColumns: {
      const ColumnRange& columns = instruction.columns;
      CopyColumns(out, x + columns.first * size, columns.stride * size, columns.count * size,
                  subrows);
      break;
    }
    case kJoin:
      CopySideBySide(out, x, operand(0).size / instruction.rows * size, at[operands[1]],
                     operand(1).size / instruction.rows * size, subrows);
      break;
    case kResolve: {
      const size_t begin = instruction.subrows * first;
      const IndexSummary summary =
          ResolveRun(x, operand(0).dtype, *instruction.addressing, instruction.bounds, begin,
                     begin + count, reinterpret_cast<uint32_t*>(out));
      return !summary.has_skips || instruction.bounds == Bounds::kSkip;
    }
    case kPick:
    case kPickInRows:
      Pick(region, instruction, at, out, subrows);
      break;
    case kDecode:
      Decode(region, instruction, at, out, subrows);
      break;
    case kReduce:
      if (instruction.is_exact)
        return SumBlockExactly(out, x, {subrows, split.length, split.inner}, dtype);
      ReduceBlock(out, x, {subrows, split.length, split.inner}, instruction.reduce, dtype);
      break;
    case kTotal:  // Only this block's partial result. A RunningTotal adds those.
      if (instruction.is_exact) {
        SumColumnsWide(reinterpret_cast<Int128*>(out), x, subrows, split.inner, dtype);
        break;
      }
      ReduceBlock(out, x, {1, subrows, split.inner},
                  IsSum(instruction.reduce) ? Reduce::kSum : instruction.reduce, operand(0).dtype);
      break;
    case kArgmax:
      if (operand(0).dtype == DType::kBool) {
        FindFirstSet(reinterpret_cast<int32_t*>(out), x, subrows, split.length, split.inner);
      } else {
        ArgmaxOfRuns(reinterpret_cast<int32_t*>(out), reinterpret_cast<const float*>(x), subrows,
                     split.length);
      }
      break;
    case kNormalize:
      NormalizeRows(reinterpret_cast<float*>(out), reinterpret_cast<const float*>(x), subrows,
                    split.length, instruction.least_norm);
      break;
    case kDot:
      Dot(region, instruction, at, out, count);
      break;
    case kAccumulate:
      Accumulate(region, id, operands[1], at, subrows);
      break;
    default:  // kInput and kStore.
      CopyBytes(out, x, count * size);
  }
  return true;
}

}  // namespace strew
