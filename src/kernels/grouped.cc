// An output row is cut into tiles of up to eight vectors. A tile stays in registers while all of
// the row's picks are reduced into it, and is then stored once.
#include "kernels/grouped.h"

#include <algorithm>
#include <span>

#include "kernels/copy.h"
#include "kernels/fetch.h"
#include "kernels/reducers.h"
#include "kernels/row_format.h"
#include "kernels/scatter.h"
#include "kernels/totals.h"

namespace strew {
namespace {

constexpr Full<float> kFloats;
constexpr size_t kMostVectors = 8;

// What a kernel call works on: several consecutive groups, or one block of a long group's picks.
struct GroupRun {
  const uint32_t* rows;
  const uint32_t* starts;
  size_t count;
  bool reads_self;
};

// A range of columns. Its last vector starts at `last_column`, and may overlap the vector before
// it, so that no width needs a scalar tail loop.
struct Tile {
  size_t column;
  size_t last_column;
};

using TileKernel = bool (*)(const GroupedScatter& scatter, const GroupRun& run, Tile tile);
using Kernels = std::span<const TileKernel, kMostVectors>;

// Whether a tile is unweighted, lies within one head, or needs another weight for each vector.
enum class Weights : uint8_t { kNone, kOne, kEachVector };

// `run.reads_self` is supported only for Float32Rows.
template <size_t kVectors, class Format, class Op, Weights kWeights>
bool ReduceTile(const GroupedScatter& scatter, const GroupRun& run, Tile tile) {
  const auto* source = reinterpret_cast<const Format::Stored*>(scatter.source) + tile.column;
  const uint32_t* from = scatter.from;
  const float* weights = scatter.weights;
  const size_t width = scatter.width;
  const size_t heads = scatter.heads;
  const size_t last = tile.last_column - tile.column;
  const auto column_of = [=](size_t i) { return i + 1 < kVectors ? 4 * i : last; };
  size_t head_of[kVectors] = {};
  if constexpr (kWeights != Weights::kNone) {
#pragma clang loop unroll(full)
    for (size_t i = 0; i < kVectors; ++i) {
      const size_t column = tile.column + (kWeights == Weights::kOne ? 0 : 4 * i);
      head_of[i] = heads == 1 ? 0 : column / (width / heads);
    }
  }
  // Float16Rows loads values divided by kScale. An unweighted sum scales its totals back once, at
  // the end. A small weight could make such a value underflow, so a weighted sum scales each one
  // first.
  constexpr float kEarlyScale = kWeights == Weights::kNone ? 1 : Format::kScale;
  const auto scaled = [](Floats value, float scale) __attribute__((always_inline)) {
    return scale == 1 ? value : hn::Mul(value, hn::Set(kFloats, scale));
  };

  Format format;
  for (size_t group = 0; group < run.count; ++group) {
    float* out = scatter.out + run.rows[group] * width + tile.column;
    size_t place = run.starts[group];
    const size_t stop = run.starts[group + 1];
    Floats totals[kVectors];
    if (std::is_same_v<Format, Float32Rows> && run.reads_self) {
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kVectors; ++i) totals[i] = hn::LoadU(kFloats, out + column_of(i));
    } else {
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kVectors; ++i) totals[i] = hn::Set(kFloats, kFloatIdentity<Op>);
    }
    do {
      const auto* row = source + from[place] * width;
      const auto weight_of = [&](size_t i) __attribute__((always_inline)) {
        return hn::Set(kFloats, weights[place * heads + head_of[i]]);
      };
      // Loaded for each vector, a shared weight would take so many registers that totals spill.
      const Floats shared = kWeights == Weights::kOne ? weight_of(0) : hn::Zero(kFloats);
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kVectors; ++i) {
        Floats value = scaled(format.Load(row + column_of(i)), kEarlyScale);
        if constexpr (kWeights == Weights::kOne) value = hn::Mul(value, shared);
        if constexpr (kWeights == Weights::kEachVector) value = hn::Mul(value, weight_of(i));
        totals[i] = Op{}(totals[i], value);
      }
    } while (++place < stop);
#pragma clang loop unroll(full)
    for (size_t i = 0; i < kVectors; ++i) {
      hn::StoreU(scaled(totals[i], Format::kScale / kEarlyScale), kFloats, out + column_of(i));
    }
  }
  return format.WasExact();
}

// Sums a tile of quantised rows: two runs of 16 codes, or one run if the two start at the same
// column. `kPlain` selects a faster loop for int8 codes with no biases and no weights.
template <bool kPlain>
void SumCodes(const GroupedScatter& scatter, const GroupRun& run, Tile tile, size_t row_bytes) {
  const CodeRows format(kPlain ? Coding::kInt8 : scatter.coding);
  const uint8_t* source = scatter.source;
  const uint32_t* from = scatter.from;
  const float* scales = scatter.scales;
  const float* biases = scatter.biases;
  const float* weights = scatter.weights;
  const size_t columns[] = {tile.column, tile.last_column};
  const bool is_one_run = tile.column == tile.last_column;
  for (size_t group = 0; group < run.count; ++group) {
    Floats totals[kMostVectors];
#pragma clang loop unroll(full)
    for (Floats& total : totals) total = hn::Zero(kFloats);
    for (size_t place = run.starts[group], stop = run.starts[group + 1]; place < stop; ++place) {
      const uint8_t* row = source + from[place] * row_bytes;
      const Floats scale = hn::Set(kFloats, scales[place]);
      const Floats bias = hn::Set(kFloats, biases != nullptr ? biases[place] : 0);
      const Floats weight = hn::Set(kFloats, weights != nullptr ? weights[place] : 1);
      const auto add_run = [&](size_t which) __attribute__((always_inline)) {
        Floats codes[4];
        format.Load(row, columns[which], codes);
#pragma clang loop unroll(full)
        for (size_t i = 0; i < 4; ++i) {
          const Floats value = hn::Mul(codes[i], scale);
          Floats& total = totals[4 * which + i];
          total = hn::Add(total, kPlain ? value : hn::Mul(hn::Add(value, bias), weight));
        }
      };
      if (!is_one_run) add_run(0);
      add_run(1);
    }
    float* out = scatter.out + run.rows[group] * scatter.width;
#pragma clang loop unroll(full)
    for (size_t i = 0; i < kMostVectors; ++i)
      hn::StoreU(totals[i], kFloats, out + columns[i / 4] + i % 4 * 4);
  }
}

// The float32 sum has a kernel for every tile size. Entry i handles i + 1 vectors.
template <Weights kWeights>
constexpr TileKernel kEverySum[kMostVectors] = {
    ReduceTile<1, Float32Rows, SumOf, kWeights>, ReduceTile<2, Float32Rows, SumOf, kWeights>,
    ReduceTile<3, Float32Rows, SumOf, kWeights>, ReduceTile<4, Float32Rows, SumOf, kWeights>,
    ReduceTile<5, Float32Rows, SumOf, kWeights>, ReduceTile<6, Float32Rows, SumOf, kWeights>,
    ReduceTile<7, Float32Rows, SumOf, kWeights>, ReduceTile<8, Float32Rows, SumOf, kWeights>};

// To save code, other jobs have kernels only for tiles of 1, 2, 4 and 8 vectors.
template <class Format, class Op, Weights kWeights = Weights::kNone>
constexpr TileKernel kPowersOfTwo[kMostVectors] = {ReduceTile<1, Format, Op, kWeights>,
                                                   ReduceTile<2, Format, Op, kWeights>,
                                                   nullptr,
                                                   ReduceTile<4, Format, Op, kWeights>,
                                                   nullptr,
                                                   nullptr,
                                                   nullptr,
                                                   ReduceTile<8, Format, Op, kWeights>};

// Whether a tile may cover several heads. That needs every vector to lie within a single head.
bool SpansHeads(const GroupedScatter& scatter) {
  return scatter.heads > 1 && scatter.source_dtype == DType::kFloat32 &&
         scatter.width / scatter.heads % 4 == 0;
}

Kernels KernelsFor(const GroupedScatter& scatter) {
  const bool is_weighted = scatter.weights != nullptr;
  if (scatter.source_dtype == DType::kFloat16) {
    return is_weighted ? kPowersOfTwo<Float16Rows, SumOf, Weights::kOne>
                       : kPowersOfTwo<Float16Rows, SumOf>;
  }
  if (scatter.reduce == Reduce::kMax) return kPowersOfTwo<Float32Rows, MaxOf>;
  if (scatter.reduce == Reduce::kMin) return kPowersOfTwo<Float32Rows, MinOf>;
  if (SpansHeads(scatter)) return kPowersOfTwo<Float32Rows, SumOf, Weights::kEachVector>;
  return is_weighted ? kEverySum<Weights::kOne> : kEverySum<Weights::kNone>;
}

// How many of the `left` vectors the next tile takes. Tiles are whole cache lines if the row is,
// and otherwise about equal. A single vector is never left for last, since it may need to overlap
// the vector before it in its own tile.
size_t NextTileSize(Kernels kernels, size_t left) {
  const size_t tiles = (left - 1) / kernels.size() + 1;
  const size_t share = left % 4 == 0 ? std::min(left, kernels.size()) : (left - 1) / tiles + 1;
  return kernels[share - 1] != nullptr ? share : left & (0 - left);
}

size_t SourceRowBytes(const GroupedScatter& scatter) {
  return scatter.coding == Coding::kNibbles ? scatter.width / 2
                                            : scatter.width * SizeOf(scatter.source_dtype);
}

// Reduces the columns [first, last). There must be at least 4 of them, or 16 for a quantised
// source.
bool ReduceColumns(const GroupedScatter& scatter, const GroupRun& run, size_t first, size_t last) {
  if (scatter.coding != Coding::kNone) {
    constexpr size_t kRun = CodeRows::kColumns;
    const bool is_plain =
        scatter.coding == Coding::kInt8 && scatter.biases == nullptr && scatter.weights == nullptr;
    for (; first < last; first += 2 * kRun) {
      const Tile tile{std::min(first, last - kRun), std::min(first + kRun, last - kRun)};
      (is_plain ? SumCodes<true> : SumCodes<false>)(scatter, run, tile, SourceRowBytes(scatter));
    }
    return true;
  }
  const Kernels kernels = KernelsFor(scatter);
  for (size_t left = (last - first - 1) / 4 + 1; left > 0;) {
    const size_t size = NextTileSize(kernels, left);
    const size_t next = std::min(first + 4 * size, last);
    if (!kernels[size - 1](scatter, run, {first, next - 4})) return false;
    first = next;
    left -= size;
  }
  return true;
}

void Prefetch(const GroupedScatter& scatter, const GroupRun& run) {
  if (!ExceedsCache(scatter.source_bytes)) return;
  // Only the start of a very long group is prefetched. Otherwise its first rows would be evicted
  // before they were used.
  const size_t row_bytes = SourceRowBytes(scatter);
  const size_t count =
      std::min<size_t>(run.starts[run.count] - run.starts[0], 8 * RowsToPrefetch(row_bytes));
  PrefetchRows(scatter.source, scatter.from + run.starts[0], count, row_bytes);
}

// Sums the columns [first, last) of a group that has kTermsPerBlock picks or more. The blocks are
// added up in float64, as kernels/totals.h describes.
bool SumInBlocks(const GroupedScatter& scatter, const GroupRun& group, size_t first, size_t last) {
  constexpr size_t kMostColumns = 2048;
  double totals[kMostColumns];
  while (first < last) {
    const size_t width = last - first <= kMostColumns ? last - first : kMostColumns / 2;
    float* out = scatter.out + *group.rows * scatter.width + first;
    FillElements(totals, 0, sizeof(double), width);
    for (size_t start = group.starts[0]; start < group.starts[1];) {
      const size_t terms = std::min<size_t>(kTermsPerBlock, group.starts[1] - start);
      const uint32_t starts[] = {static_cast<uint32_t>(start),
                                 static_cast<uint32_t>(start + terms)};
      const GroupRun block{group.rows, starts, 1, group.reads_self && start == group.starts[0]};
      if (width == scatter.width) Prefetch(scatter, block);
      if (!ReduceColumns(scatter, block, first, first + width)) return false;
      if (terms == kTermsPerBlock) MoveToTotals(out, totals, width);
      start += terms;
    }
    AddTotals(out, totals, width);
    first += width;
  }
  return true;
}

void FillRows(const GroupedScatter& scatter, size_t first, size_t last) {
  if (!scatter.fills || first == last) return;
  FillElements(scatter.out + first * scatter.width, scatter.fill, sizeof(float),
               (last - first) * scatter.width);
}

}  // namespace

bool HasGroupedKernel(Reduce reduce, DType source, bool is_coded, size_t width, size_t heads,
                      bool weighted, bool fills) {
  if (width / heads < (is_coded ? CodeRows::kColumns : 4)) return false;
  if (is_coded || source == DType::kFloat16) return IsSum(reduce) && fills;
  const bool compares = reduce == Reduce::kMin || reduce == Reduce::kMax;
  return source == DType::kFloat32 && (IsSum(reduce) || (compares && !weighted));
}

bool ReduceGroups(const GroupedScatter& scatter, size_t begin, size_t end) {
  const size_t picks_at_once = ExceedsCache(scatter.source_bytes)
                                   ? RowsToPrefetch(SourceRowBytes(scatter))
                                   : tuning::kPicksPerGroupTile;
  const Groups& groups = *scatter.groups;
  const auto* rows = groups.rows.data<uint32_t>();
  const auto* starts = groups.starts.data<uint32_t>();
  const size_t span = SpansHeads(scatter) ? scatter.width : scatter.width / scatter.heads;
  const size_t long_from = IsSum(scatter.reduce) ? kTermsPerBlock : SIZE_MAX;
  const auto is_long = [&](size_t group) { return starts[group + 1] - starts[group] >= long_from; };
  size_t next_row = begin > 0 ? rows[begin - 1] + 1 : 0;
  while (begin < end) {
    const bool goes_in_blocks = is_long(begin);
    size_t stop = begin + 1;
    while (!goes_in_blocks && stop < end && starts[stop] - starts[begin] < picks_at_once &&
           !is_long(stop))
      ++stop;
    const GroupRun run{rows + begin, starts + begin, stop - begin, scatter.reads_self};
    if (!goes_in_blocks) Prefetch(scatter, run);
    for (size_t column = 0; column < scatter.width; column += span) {
      if (!(goes_in_blocks ? SumInBlocks : ReduceColumns)(scatter, run, column, column + span))
        return false;
    }
    // Usually the groups cover consecutive rows, and there is nothing to fill or divide.
    if (scatter.reduce != Reduce::kMean && rows[stop - 1] + 1 - next_row == stop - begin) {
      begin = stop;
      next_row = rows[stop - 1] + 1;
    }
    for (; begin < stop; next_row = rows[begin++] + 1) {
      FillRows(scatter, next_row, rows[begin]);
      if (scatter.reduce != Reduce::kMean) continue;
      const uint32_t count = starts[begin + 1] - starts[begin];
      DivideRows(reinterpret_cast<uint8_t*>(scatter.out + rows[begin] * scatter.width),
                 DType::kFloat32, &count, scatter.reads_self ? 1 : 0, 1, scatter.width);
    }
  }
  if (end == groups.count) FillRows(scatter, next_row, scatter.row_count);
  return true;
}

}  // namespace strew
