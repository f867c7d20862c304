// A tile of each output row stays in registers across the row's picks, and is stored once.
#include "kernels/grouped.h"

#include <algorithm>
#include <limits>
#include <span>

#include "kernels/copy.h"
#include "kernels/fetch.h"
#include "kernels/reducers.h"
#include "kernels/scatter.h"

namespace strew {
namespace {

constexpr Full<float> kFloats;
using Floats = hn::Vec<Full<float>>;

// Some groups, and some vectors of their rows. The last vector starts at `last_column`, where it
// may overlap the one before, so that a row needs no scalar tail.
struct Tile {
  size_t begin;
  size_t end;
  size_t column;
  size_t last_column;
};

using TileKernel = bool (*)(const GroupedScatter& scatter, const Tile& tile);

// Calls `reduce(out, start, stop)` with the tile's part of each row, and the places of its picks.
template <class ReduceGroup>
HWY_INLINE void ForEachGroup(const GroupedScatter& scatter, const Tile& tile,
                             const ReduceGroup& reduce) {
  const auto* rows = scatter.groups->rows.data<uint32_t>();
  const auto* starts = scatter.groups->starts.data<uint32_t>();
  for (size_t group = tile.begin; group < tile.end; ++group) {
    reduce(scatter.out + rows[group] * scatter.width + tile.column, starts[group],
           starts[group + 1]);
  }
}

template <class Op>
constexpr float kIdentity = std::is_same_v<Op, SumOf>   ? 0
                            : std::is_same_v<Op, MaxOf> ? -std::numeric_limits<float>::infinity()
                                                        : std::numeric_limits<float>::infinity();

template <size_t kVectors, class Op, bool kWeighted = false>
bool ReduceFloats(const GroupedScatter& scatter, const Tile& tile) {
  const float* source = reinterpret_cast<const float*>(scatter.source) + tile.column;
  const uint32_t* from = scatter.from;
  const float* weights = scatter.weights;
  const size_t width = scatter.width;
  const size_t last = tile.last_column - tile.column;
  const auto column_of = [=](size_t i) { return i + 1 < kVectors ? 4 * i : last; };
  ForEachGroup(scatter, tile, [&](float* out, size_t place, size_t stop) {
    Floats totals[kVectors];
    if (scatter.reads_self) {
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kVectors; ++i) totals[i] = hn::LoadU(kFloats, out + column_of(i));
    } else {
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kVectors; ++i) totals[i] = hn::Set(kFloats, kIdentity<Op>);
    }
    do {
      const float* row = source + from[place] * width;
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kVectors; ++i) {
        Floats value = hn::LoadU(kFloats, row + column_of(i));
        if constexpr (kWeighted) value = hn::Mul(value, hn::Set(kFloats, weights[place]));
        totals[i] = Op{}(totals[i], value);
      }
    } while (++place < stop);
#pragma clang loop unroll(full)
    for (size_t i = 0; i < kVectors; ++i) hn::StoreU(totals[i], kFloats, out + column_of(i));
  });
  return true;
}

// Moved into a float32's fields without a new bias, a finite float16 is exactly its value times
// 2^-112. Sums round at that scale just as they would at full size, so only totals are scaled back.
template <size_t kVectors>
bool SumHalves(const GroupedScatter& scatter, const Tile& tile) {
  const Full<uint16_t> halves;
  const Full<int32_t> pairs;
  const uint16_t* source = reinterpret_cast<const uint16_t*>(scatter.source) + tile.column;
  const uint32_t* from = scatter.from;
  const size_t width = scatter.width;
  const size_t last = tile.last_column - tile.column;
  const auto column_of = [=](size_t i) { return i + 1 < kVectors ? 8 * i : last; };
  const auto fields = hn::Set(pairs, static_cast<int32_t>(0x8FFFE000));
  const auto upper_half = [&](auto pair) {
    return hn::BitCast(kFloats, hn::And(hn::ShiftRight<3>(pair), fields));
  };
  auto peak = hn::Zero(halves);
  ForEachGroup(scatter, tile, [&](float* out, size_t place, size_t stop) {
    Floats even[kVectors];
    Floats odd[kVectors];
#pragma clang loop unroll(full)
    for (size_t i = 0; i < kVectors; ++i) even[i] = odd[i] = hn::Zero(kFloats);
    do {
      const uint16_t* row = source + from[place] * width;
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kVectors; ++i) {
        const auto bits = hn::LoadU(halves, row + column_of(i));
        peak = hn::Max(peak, hn::Add(bits, bits));  // Doubling drops the sign.
        even[i] = hn::Add(even[i], upper_half(hn::ShiftLeft<16>(hn::BitCast(pairs, bits))));
        odd[i] = hn::Add(odd[i], upper_half(hn::BitCast(pairs, bits)));
      }
    } while (++place < stop);
    const Floats scale = hn::Set(kFloats, 0x1p112F);
#pragma clang loop unroll(full)
    for (size_t i = 0; i < kVectors; ++i) {
      hn::StoreInterleaved2(hn::Mul(even[i], scale), hn::Mul(odd[i], scale), kFloats,
                            out + column_of(i));
    }
  });
  return hn::AllTrue(halves, hn::Lt(peak, hn::Set(halves, 2 * 0x7C00)));
}

// Entry i takes i + 1 vectors. Every power of two is there.
template <bool kWeighted>
constexpr TileKernel kSums[8] = {
    ReduceFloats<1, SumOf, kWeighted>, ReduceFloats<2, SumOf, kWeighted>,
    ReduceFloats<3, SumOf, kWeighted>, ReduceFloats<4, SumOf, kWeighted>,
    ReduceFloats<5, SumOf, kWeighted>, ReduceFloats<6, SumOf, kWeighted>,
    ReduceFloats<7, SumOf, kWeighted>, ReduceFloats<8, SumOf, kWeighted>};
template <class Op>
constexpr TileKernel kExtremes[8] = {ReduceFloats<1, Op>,
                                     ReduceFloats<2, Op>,
                                     nullptr,
                                     ReduceFloats<4, Op>,
                                     nullptr,
                                     nullptr,
                                     nullptr,
                                     ReduceFloats<8, Op>};
constexpr TileKernel kHalfSums[] = {SumHalves<1>, SumHalves<2>, nullptr, SumHalves<4>};

std::span<const TileKernel> KernelsFor(const GroupedScatter& scatter) {
  if (scatter.source_dtype == DType::kFloat16) return kHalfSums;
  if (scatter.reduce == Reduce::kMax) return kExtremes<MaxOf>;
  if (scatter.reduce == Reduce::kMin) return kExtremes<MinOf>;
  return scatter.weights != nullptr ? kSums<true> : kSums<false>;
}

// How many of the `left` vectors the next tile takes: whole cache lines where they come out even,
// else an equal share. It never leaves just one, which could have nothing to overlap.
size_t NextTileSize(std::span<const TileKernel> kernels, size_t left) {
  const size_t tiles = (left - 1) / kernels.size() + 1;
  const size_t share = left % 4 == 0 ? std::min(left, kernels.size()) : (left - 1) / tiles + 1;
  return kernels[share - 1] != nullptr ? share : left & (0 - left);
}

void FillRows(const GroupedScatter& scatter, size_t first, size_t last) {
  if (!scatter.fills || first == last) return;
  FillElements(scatter.out + first * scatter.width, scatter.fill, sizeof(float),
               (last - first) * scatter.width);
}

}  // namespace

bool HasGroupedKernel(Reduce reduce, DType source, size_t width, bool weighted, bool fills) {
  const bool sums = reduce == Reduce::kSum || reduce == Reduce::kMean;
  if (source == DType::kFloat16) return sums && width >= 8 && !weighted && fills;
  const bool compares = reduce == Reduce::kMin || reduce == Reduce::kMax;
  return source == DType::kFloat32 && width >= 4 && (sums || (compares && !weighted));
}

bool ReduceGroups(const GroupedScatter& scatter, size_t begin, size_t end) {
  const size_t row_bytes = scatter.width * SizeOf(scatter.source_dtype);
  const bool fetches = IsFar(scatter.source_bytes);
  const size_t picks_at_once = fetches ? RowsToFetch(row_bytes) : tuning::kPicksPerGroupTile;
  const Groups& groups = *scatter.groups;
  const auto* rows = groups.rows.data<uint32_t>();
  const auto* starts = groups.starts.data<uint32_t>();
  const std::span<const TileKernel> kernels = KernelsFor(scatter);
  const size_t lanes = scatter.source_dtype == DType::kFloat16 ? 8 : 4;
  size_t next_row = begin > 0 ? rows[begin - 1] + 1 : 0;
  while (begin < end) {
    Tile tile{begin, begin + 1, 0, 0};
    while (tile.end < end && starts[tile.end] - starts[begin] < picks_at_once) ++tile.end;
    if (fetches) {
      // Of a very long group, the first rows would be gone again before the last had come.
      const size_t count = std::min<size_t>(starts[tile.end] - starts[begin], 8 * picks_at_once);
      FetchRows(scatter.source, scatter.from + starts[begin], count, row_bytes);
    }
    for (size_t left = (scatter.width - 1) / lanes + 1; left > 0;) {
      const size_t size = NextTileSize(kernels, left);
      const size_t next_column = std::min(tile.column + size * lanes, scatter.width);
      tile.last_column = next_column - lanes;
      if (!kernels[size - 1](scatter, tile)) return false;
      tile.column = next_column;
      left -= size;
    }
    for (; begin < tile.end; next_row = rows[begin++] + 1) {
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
