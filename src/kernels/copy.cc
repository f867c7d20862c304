#include "kernels/copy.h"

#include <algorithm>
#include <bit>

#include "core/indexing.h"
#include "kernels/columns.h"
#include "kernels/fetch.h"
#include "kernels/row_copier.h"

namespace strew {
namespace {

// Gathers rows of a single element. It assembles them into vectors, so that one store serves
// several.
template <class T>
HWY_NOINLINE void PickElements(RowPick pick) {
  constexpr size_t kStep = std::min<size_t>(kLanes<T>, 4);
  const hn::FixedTag<T, kStep> d;
  uint8_t* out = pick.out;
  const uint32_t* const end = pick.from + pick.count;
  const uint32_t* const whole_end = end - pick.count % (2 * kStep);
  const bool prefetches = ExceedsCache(pick.planes * pick.plane_bytes) &&
                          IsWorthPrefetching(pick.plane_bytes, pick.count);
  for (; pick.planes > 0; --pick.planes, pick.source += pick.plane_bytes) {
    if (prefetches) PrefetchSpan(pick.source, pick.plane_bytes);
    const auto at = [&](const uint32_t* from) {
      return ReadUnaligned<T>(pick.source + *from * sizeof(T));
    };
    const uint32_t* from = pick.from;
    for (; from != whole_end; from += 2 * kStep, out += 2 * kStep * sizeof(T)) {
#pragma clang loop unroll(full)
      for (size_t half = 0; half < 2 * kStep; half += kStep) {
        auto lanes = hn::Set(d, at(from + half));
#pragma clang loop unroll(full)
        for (size_t i = 1; i < kStep; ++i) lanes = hn::InsertLane(lanes, i, at(from + half + i));
        const hn::Repartition<uint8_t, decltype(d)> bytes;
        hn::StoreU(hn::BitCast(bytes, lanes), bytes, out + half * sizeof(T));
      }
    }
    for (; from != end; ++from, out += sizeof(T))
      CopyFixed<sizeof(T)>(out, pick.source + *from * sizeof(T));
  }
}

template <bool kSkips, class Copier>
HWY_NOINLINE void PickEach(RowPick pick, Copier copy) {
  const size_t bytes = Copier::kBytes > 0 ? Copier::kBytes : pick.row_bytes;
  uint8_t* out = pick.out;
  const uint32_t* const end = pick.from + pick.count;
  for (; pick.planes > 0; --pick.planes, pick.source += pick.plane_bytes) {
    for (const uint32_t* from = pick.from; from != end; ++from, out += bytes) {
      if (!kSkips || *from != kSkipped) copy(out, pick.source + *from * bytes, bytes);
    }
  }
}

HWY_NOINLINE void PickWithPrefetch(RowPick pick) {
  for (size_t left = pick.count; left > 0; left -= pick.count) {
    pick.count = std::min(left, RowsToPrefetch(pick.row_bytes));
    PrefetchRows(pick.source, pick.from, pick.count, pick.row_bytes);
    PickEach<false>(pick, LongCopier{});
    pick.from += pick.count;
    pick.out += pick.count * pick.row_bytes;
  }
}

// For one table whose rows fit a vector. It moves whole vectors, and chooses between a row and the
// fill without a branch, since skips tend to be unpredictable.
template <bool kSkips>
HWY_NOINLINE void PickShortRows(RowPick pick) {
  const size_t bytes = pick.row_bytes;
  alignas(16) uint8_t fill[16];
  if (kSkips) FillElements(fill, pick.fill, pick.fill_size, 16 / pick.fill_size);
  // A skipped pick has the address of the row before the first. Adding this leads to the fill.
  const auto source = reinterpret_cast<uintptr_t>(pick.source);
  const uintptr_t to_fill = reinterpret_cast<uintptr_t>(fill) - (source + kSkipped * bytes);
  const auto row = [&](uint32_t number) __attribute__((always_inline)) {
    const uintptr_t skip = kSkips ? to_fill & (0 - uintptr_t{number == kSkipped}) : 0;
    return reinterpret_cast<const uint8_t*>(source + number * bytes + skip);  // NOLINT
  };
  uint8_t* out = pick.out;
  const uint32_t* from = pick.from;
  for (size_t left = RowsWithRoom(pick.count, bytes) / 4; left > 0; --left, from += 4) {
#pragma clang loop unroll(full)
    for (size_t i = 0; i < 4; ++i, out += bytes) CopyFixed<16>(out, row(from[i]));
  }
  for (; from != pick.from + pick.count; ++from, out += bytes) CopyBytes(out, row(*from), bytes);
}

// For many tables that each fit a vector, as do the rows picked from them: one shuffle for each.
// Returns how many tables it has done, which leaves the last few.
HWY_NOINLINE size_t ShufflePlanes(RowPick pick) {
  const Full<uint8_t> d;
  const size_t bytes = pick.count * pick.row_bytes;
  alignas(16) uint8_t places[16] = {};
  for (size_t at = 0; at < bytes; ++at) {
    places[at] =
        static_cast<uint8_t>(pick.from[at / pick.row_bytes] * pick.row_bytes + at % pick.row_bytes);
  }
  const auto shuffle = hn::Load(d, places);
  const size_t fours = RowsWithRoom(pick.planes, bytes) / 4;
  for (size_t left = fours; left > 0; --left) {
#pragma clang loop unroll(full)
    for (size_t i = 0; i < 4; ++i, pick.out += bytes, pick.source += pick.plane_bytes)
      hn::StoreU(hn::TableLookupBytes(hn::LoadU(d, pick.source), shuffle), d, pick.out);
  }
  return 4 * fours;
}

void Transpose4x4(uint8_t* out, size_t out_stride, const uint8_t* source, size_t source_stride) {
  const Full<uint32_t> d;
  const Full<uint64_t> pairs;
  const auto load = [&](size_t row) {
    return hn::BitCast(
        d, hn::LoadU(Full<uint8_t>(), source + static_cast<ptrdiff_t>(row * source_stride)));
  };
  const auto store = [&](size_t row, auto vector) {
    hn::StoreU(hn::BitCast(Full<uint8_t>(), vector), Full<uint8_t>(),
               out + static_cast<ptrdiff_t>(row * out_stride));
  };
  const auto low01 = hn::BitCast(pairs, hn::InterleaveLower(d, load(0), load(1)));
  const auto high01 = hn::BitCast(pairs, hn::InterleaveUpper(d, load(0), load(1)));
  const auto low23 = hn::BitCast(pairs, hn::InterleaveLower(d, load(2), load(3)));
  const auto high23 = hn::BitCast(pairs, hn::InterleaveUpper(d, load(2), load(3)));
  store(0, hn::InterleaveLower(pairs, low01, low23));
  store(1, hn::InterleaveUpper(pairs, low01, low23));
  store(2, hn::InterleaveLower(pairs, high01, high23));
  store(3, hn::InterleaveUpper(pairs, high01, high23));
}

// Calls `copy(out, source)` for every `step`th row and column.
template <class Copy>
HWY_INLINE void ForEachItem(uint8_t* out, const uint8_t* source, CopyAxis rows, CopyAxis columns,
                            size_t step, const Copy& copy) {
  for (size_t row = 0; row < rows.count; row += step) {
    size_t to = row * rows.out_stride;
    size_t from = row * rows.source_stride;
    for (size_t column = 0; column < columns.count; column += step) {
      copy(out + static_cast<ptrdiff_t>(to), source + static_cast<ptrdiff_t>(from));
      to += step * columns.out_stride;
      from += step * columns.source_stride;
    }
  }
}

void CopyTile(uint8_t* out, const uint8_t* source, CopyAxis rows, CopyAxis columns, size_t bytes) {
  const bool transposes = bytes == 4 && rows.source_stride == 4 && columns.out_stride == 4;
  if (transposes && rows.count % 4 == 0 && columns.count % 4 == 0) {
    return ForEachItem(out, source, rows, columns, 4, [&](uint8_t* to, const uint8_t* from) {
      Transpose4x4(to, rows.out_stride, from, columns.source_stride);
    });
  }
  WithCopier(bytes, [&](auto copy) {
    ForEachItem(out, source, rows, columns, 1,
                [&](uint8_t* to, const uint8_t* from) { copy(to, from, bytes); });
  });
}

}  // namespace

void StoreFirstBytes(hn::Vec<Full<uint8_t>> vector, void* to, size_t bytes) {
  alignas(16) uint8_t spilled[16];
  hn::Store(vector, Full<uint8_t>(), spilled);
  CopyBytes(to, spilled, bytes);
}

HWY_NOINLINE void CopyBytes(void* out, const void* source, size_t bytes) {
  if (bytes == 0) return;
  WithCopier(bytes, [&](auto copy) {
    copy(static_cast<uint8_t*>(out), static_cast<const uint8_t*>(source), bytes);
  });
}

void FillElements(void* out, uint64_t value, size_t size, size_t count) {
  const Full<uint8_t> d;
  const auto pattern = WithBits(size, [&]<class T>(T /*lane*/) {
    return hn::BitCast(d, hn::Set(Full<T>(), static_cast<T>(value)));
  });
  auto* at = static_cast<uint8_t*>(out);
  size_t bytes = size * count;
  if (bytes >= tuning::kLeastBytesForEngineCopy && hn::AllTrue(d, hn::Eq(pattern, hn::Zero(d)))) {
    std::memset(at, 0, bytes);
    return;
  }
  for (; bytes >= 64; bytes -= 64, at += 64) {
#pragma clang loop unroll(full)
    for (size_t i = 0; i < 64; i += 16) hn::StoreU(pattern, d, at + i);
  }
  for (; bytes >= 16; bytes -= 16, at += 16) hn::StoreU(pattern, d, at);
  if (bytes > 0) StoreFirstBytes(pattern, at, bytes);
}

void FillPositions(uint32_t* out, size_t count) {
  const Full<uint32_t> d;
  auto positions = Ramp(d);
  for (size_t i = 0; i < count; i += 4, positions = hn::Add(positions, hn::Set(d, 4))) {
    StoreUpTo(positions, d, out + i, count - i);
  }
}

void PickRows(RowPick pick) {
  constexpr size_t kLeastForVectors = 64;  // Fewer rows or tables do not repay the setup.
  const size_t bytes = pick.row_bytes;
  if (pick.planes == 1 && bytes <= 16 && pick.count >= kLeastForVectors) {
    if (pick.has_skips) return PickShortRows<true>(pick);
    if (bytes > 8 || !std::has_single_bit(bytes)) return PickShortRows<false>(pick);
  }
  if (pick.planes >= kLeastForVectors && !pick.has_skips && pick.count > 0) {
    if (pick.count == 1) {
      return CopyColumns(pick.out, pick.source + *pick.from * bytes, pick.plane_bytes, bytes,
                         pick.planes);
    }
    if (pick.plane_bytes <= 16 && pick.count <= 16 / bytes) {
      const size_t done = ShufflePlanes(pick);
      pick.out += done * pick.count * bytes;
      pick.source += done * pick.plane_bytes;
      pick.planes -= done;
    }
  }
  if (pick.has_skips) {
    FillElements(pick.out, pick.fill, pick.fill_size,
                 pick.planes * pick.count * (bytes >> std::countr_zero(pick.fill_size)));
    return WithCopier(bytes, [&](auto copy) { PickEach<true>(pick, copy); });
  }
  const bool copies_by_vectors = bytes > 64 && bytes < tuning::kLeastBytesForEngineCopy;
  if (copies_by_vectors && pick.planes == 1 && ExceedsCache(pick.plane_bytes))
    return PickWithPrefetch(pick);
  if (bytes <= 8 && (bytes & (bytes - 1)) == 0) {
    return WithBits(bytes, [&]<class T>(T /*lane*/) { PickElements<T>(pick); });
  }
  WithCopier(bytes, [&]<class Copier>(Copier copy) {
    if constexpr (Copier::kBytes == 0) PickEach<false>(pick, copy);
  });
}

void CopyPlane(uint8_t* out, const uint8_t* source, CopyAxis rows, CopyAxis columns,
               size_t item_bytes) {
  if (rows.count == 1 && columns.out_stride == item_bytes &&
      static_cast<ptrdiff_t>(columns.source_stride) > 0) {
    return CopyColumns(out, source, columns.source_stride, item_bytes, columns.count);
  }
  // Copying in tiles keeps the cache lines of both the source and the output in cache, even when
  // one is read by rows and the other by columns.
  constexpr size_t kTileItems = 1024;
  const size_t tile_rows = std::min(rows.count, std::max<size_t>(32, kTileItems / columns.count));
  const size_t tile_columns = std::max<size_t>(32, kTileItems / tile_rows);
  for (size_t row = 0; row < rows.count; row += std::min(tile_rows, rows.count - row)) {
    for (size_t column = 0; column < columns.count;) {
      const size_t width = std::min(tile_columns, columns.count - column);
      CopyTile(out + static_cast<ptrdiff_t>(row * rows.out_stride + column * columns.out_stride),
               source + static_cast<ptrdiff_t>(row * rows.source_stride +
                                               column * columns.source_stride),
               {std::min(tile_rows, rows.count - row), rows.source_stride, rows.out_stride},
               {width, columns.source_stride, columns.out_stride}, item_bytes);
      column += width;
    }
  }
}

}  // namespace strew
