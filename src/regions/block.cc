// What each action does to one block. None of it allocates, so any thread may run it.
#include "regions/block.h"

#include <algorithm>
#include <bit>

#include "dense/reduce.h"
#include "kernels/cast.h"
#include "kernels/coded_rows.h"
#include "kernels/copy.h"
#include "kernels/dot.h"
#include "kernels/fetch.h"
#include "kernels/normalize.h"
#include "kernels/reduce.h"
#include "kernels/repeat.h"
#include "kernels/resolve.h"
#include "kernels/short_axis.h"

namespace strew {
namespace {

using enum Action;

void WritePattern(const AxisSplit& split, size_t count, uint32_t* rows) {
  for (size_t at = 0; at < count; ++at) {
    const size_t run = at / split.inner;
    rows[at] = static_cast<uint32_t>(run / split.length * split.inner + at % split.inner);
  }
}

// Copies `count` items, which are evenly spaced on both sides.
void CopyItems(uint8_t* out, size_t out_stride, const uint8_t* source, size_t source_stride,
               size_t count, size_t bytes) {
  CopyPlane(out, source, {1, 0, 0}, {count, source_stride, out_stride}, bytes);
}

void Dot(const Region& region, const Term& term, uint8_t* const* at, uint8_t* out, size_t count) {
  const size_t size = SizeOf(term.dtype);
  const size_t row_bytes = term.split.length * size;
  const DotKernel kernel = DotKernelFor(term.dtype);
  const auto is_far = [&](int side, bool is_whole) {
    const Term& table = region.terms[term.sources[2 * side]].term;
    return (is_whole ? table.rows == 0 : table.action == kInput && table.rows > 0) &&
           IsFar(table.size * size);
  };
  const bool fetches = is_far(0, true) || is_far(1, true);
  const bool streams =
      (is_far(0, false) || is_far(1, false)) && term.split.length >= tuning::kLeastLengthToDotApart;
  const size_t most = fetches ? (RowsToFetch(2 * row_bytes) + 3) & ~size_t{3} : count;
  const auto is_in_order = [&](int slot) {
    const Term& rows = region.terms[term.sources[slot]].term;
    return rows.action == kPattern && rows.split.length == 1;
  };
  size_t done = 0;
  // Rows that follow each other on both sides are as the heads of one.
  if (is_in_order(1) && is_in_order(3) && count >= 4 && !streams &&
      TakesHeads(term.dtype, 4, term.split.length)) {
    const uint32_t first = 0;
    done = count & ~size_t{3};
    kernel({out, at[term.sources[0]], &first, at[term.sources[2]], &first, 1, term.split.length,
            done});
  }
  while (done < count) {
    const size_t left = count - done;
    const size_t taken = left < 4 ? left : std::min(most, left & ~size_t{3});
    const uint32_t* rows[2];
    uint32_t padded[2][4];
    for (int side = 0; side < 2; ++side) {
      rows[side] = reinterpret_cast<const uint32_t*>(at[term.sources[2 * side + 1]]) + done;
      if (is_far(side, true)) FetchRows(at[term.sources[2 * side]], rows[side], taken, row_bytes);
      if (taken >= 4) continue;
      for (size_t i = 0; i < 4; ++i) padded[side][i] = rows[side][std::min(i, taken - 1)];
      rows[side] = padded[side];
    }
    kernel({out + done * size, at[term.sources[0]], rows[0], at[term.sources[2]], rows[1], taken,
            term.split.length, 1, streams});
    done += taken;
  }
}

void Pick(const Term& term, const Term& table, const Term& rows, uint8_t* out,
          const uint8_t* source, const uint32_t* from, size_t parts) {
  const Addressing& addressing = *rows.addressing;
  const size_t row_bytes = addressing.width * SizeOf(term.dtype);
  const size_t plane_bytes = table.size / addressing.planes * SizeOf(term.dtype);
  const bool in_rows = term.action == kPickInRows;
  if (in_rows && addressing.picks == 1 && *from != kSkipped)
    return CopyItems(out, row_bytes, source + *from * row_bytes, plane_bytes, parts, row_bytes);
  PickRows({.out = out,
            .source = source,
            .from = from,
            .count = in_rows ? addressing.picks : parts,
            .row_bytes = row_bytes,
            .has_skips = rows.bounds == Bounds::kSkip,
            .planes = in_rows ? parts : 1,
            .plane_bytes = plane_bytes});
}

void Decode(const Region& region, const Term& term, uint8_t* const* at, uint8_t* out,
            size_t count) {
  const auto source = [&](int slot) -> const Term& {
    return region.terms[term.sources[slot]].term;
  };
  CodedRows table{static_cast<Coding>(term.value), at[term.sources[0]], source(0).size,
                  term.size / term.rows};
  for (int slot = 2; slot < 4 && term.sources[slot] != kNoTerm; ++slot) {
    (slot == 2 ? table.scales : table.biases) = {at[term.sources[slot]], source(slot).dtype,
                                                 source(slot).size == 1};
  }
  DecodeRows(table, reinterpret_cast<const uint32_t*>(at[term.sources[1]]), 0, count,
             reinterpret_cast<float*>(out));
}

}  // namespace

bool ComputeTerm(const Region& region, TermId id, uint8_t* const* at, const uint8_t* source,
                 size_t first, size_t rows) {
  const Placed& placed = region.terms[id];
  const Term& term = placed.term;
  const auto of = [&](int slot) -> const Placed& { return region.terms[term.sources[slot]]; };
  const size_t count = placed.row_size * (term.rows > 0 ? rows : 1);
  uint8_t* const out = at[id];
  if (term.action == kMap) {
    MapSource sources[3];
    for (int slot = 0; slot < 3 && term.sources[slot] != kNoTerm; ++slot)
      sources[slot] = {at[term.sources[slot]], of(slot).row_size > 0 ? 1U : 0U};
    term.kernel(out, sources, count);
    return true;
  }

  const size_t size = SizeOf(term.dtype);
  const AxisSplit& split = term.split;
  const size_t parts = term.rows > 0 ? placed.row_parts * rows : split.outer;
  const uint8_t* const x = term.sources[0] != kNoTerm ? at[term.sources[0]] : source;
  switch (term.action) {
    case kConstant:
      FillElements(out, term.value, size, 1);
      break;
    case kTile:
      RepeatItems(out, x, 1, count > 0 ? parts : kRepeatBytes / size, of(0).term.size * size);
      break;
    case kPattern:
      WritePattern(split, count, reinterpret_cast<uint32_t*>(out));
      break;
    case kCast:
      CastElements(x, of(0).term.dtype, out, term.dtype, count);
      break;
    case kRepeat:
      RepeatItems(out, x, parts, split.length, split.inner * size);
      break;
    case kColumns:
      CopyItems(out, split.inner * size, x + term.value * size, split.length * size, parts,
                split.inner * size);
      break;
    case kJoin:
      for (size_t slot = 0, column = 0; slot < 2; ++slot) {
        const size_t bytes = of(static_cast<int>(slot)).term.size / term.rows * size;
        CopyItems(out + column, term.size / term.rows * size, at[term.sources[slot]], bytes, parts,
                  bytes);
        column += bytes;
      }
      break;
    case kResolve: {
      const size_t begin = placed.row_parts * first;
      const IndexSummary summary =
          ResolveRun(x, of(0).term.dtype, *term.addressing, term.bounds, begin, begin + count,
                     reinterpret_cast<uint32_t*>(out));
      return !summary.has_skips || term.bounds == Bounds::kSkip;
    }
    case kPick:
    case kPickInRows:
      Pick(term, of(0).term, of(1).term, out, x,
           reinterpret_cast<const uint32_t*>(at[term.sources[1]]), parts);
      break;
    case kDecode:
      Decode(region, term, at, out, parts);
      break;
    case kReduce:
      ReduceBlock(out, x, {parts, split.length, split.inner}, term.reduce, term.dtype);
      break;
    case kTotal:
      ReduceBlock(out, x, {1, parts, split.inner}, IsSum(term.reduce) ? Reduce::kSum : term.reduce,
                  of(0).term.dtype);
      break;
    case kArgmax:
      if (of(0).term.dtype == DType::kBool) {
        FindFirstSet(reinterpret_cast<int32_t*>(out), x, parts, split.length, split.inner);
      } else {
        ArgmaxOfRuns(reinterpret_cast<int32_t*>(out), reinterpret_cast<const float*>(x), parts,
                     split.length);
      }
      break;
    case kNormalize:
      NormalizeRows(reinterpret_cast<float*>(out), reinterpret_cast<const float*>(x), parts,
                    split.length, std::bit_cast<double>(term.value));
      break;
    case kDot:
      Dot(region, term, at, out, count);
      break;
    default:
      CopyBytes(out, x, count * size);
  }
  return true;
}

}  // namespace strew
