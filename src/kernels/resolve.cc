#include "kernels/resolve.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/buffer.h"
#include "core/tuning.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/simd.h"

namespace strew {
namespace {

constexpr Full<int32_t> kSigned;
constexpr Full<uint32_t> kUnsigned;
using Ints = hn::Vec<Full<int32_t>>;
using Words = hn::Vec<Full<uint32_t>>;

constexpr int32_t kMost = std::numeric_limits<int32_t>::max();
constexpr int32_t kLeast = std::numeric_limits<int32_t>::min();

constexpr size_t kBlock = tuning::kResolvedBlock;

// No axis is long enough to reach either end of int32. So an index that was out of range is still
// out of range after saturating, and on the same side.
void SaturateToInt32(const uint8_t* indices, DType dtype, size_t count, int32_t* out) {
  if (SizeOf(dtype) < 4) return CastElements(indices, dtype, out, DType::kInt32, count);
  const auto* words = reinterpret_cast<const int32_t*>(indices);
  const Ints most = hn::Set(kSigned, kMost);
  if (SizeOf(dtype) == 4) {
    const Words limit = hn::Set(kUnsigned, dtype == DType::kInt32 ? kSkipped : kMost);
    for (size_t i = 0; i < count; i += 4) {
      const Words index = hn::BitCast(kUnsigned, hn::LoadU(kSigned, words + i));
      hn::Store(hn::BitCast(kSigned, hn::Min(index, limit)), kSigned, out + i);
    }
    return;
  }
  const Ints sign_counts = hn::Set(kSigned, dtype == DType::kInt64 ? -1 : 0);
  for (size_t i = 0; i < count; i += 4) {
    Ints low;
    Ints high;
    hn::LoadInterleaved2(kSigned, words + 2 * i, low, high);
    const Ints sign = hn::And(hn::BroadcastSignBit(high), sign_counts);
    const auto fits = hn::And(hn::Eq(high, sign), hn::Eq(hn::BroadcastSignBit(low), sign));
    hn::Store(hn::IfThenElse(fits, low, hn::Xor(most, sign)), kSigned, out + i);
  }
}

// Loads the coordinates of four picks, with one vector for each axis.
template <size_t kDepth>
HWY_INLINE void LoadCoordinates(const uint32_t* from, Words (&at)[kDepth]) {
  if constexpr (kDepth == 1) at[0] = hn::LoadU(kUnsigned, from);
  if constexpr (kDepth == 2) hn::LoadInterleaved2(kUnsigned, from, at[0], at[1]);
  if constexpr (kDepth == 3) hn::LoadInterleaved3(kUnsigned, from, at[0], at[1], at[2]);
}

template <size_t kDepth>
HWY_INLINE Words RowsAt(const Words (&at)[kDepth], const Words (&strides)[kDepth]) {
  // The last coordinate has a stride of 1, unless it is the only coordinate.
  Words rows = kDepth == 1 ? hn::Mul(at[0], strides[0]) : at[kDepth - 1];
#pragma clang loop unroll(full)
  for (size_t k = 0; k + 1 < kDepth; ++k) rows = hn::Add(rows, hn::Mul(at[k], strides[k]));
  return rows;
}

// The fast path, for coordinates that are all in range. If one is not, it returns false and `rows`
// is invalid. `count` is a multiple of 4.
template <size_t kDepth>
bool CombineInRange(const int32_t* coordinates, size_t count, const Addressing& addressing,
                    uint32_t* rows, uint32_t& largest) {
  const auto* from = reinterpret_cast<const uint32_t*>(coordinates);
  Words strides[kDepth];
  Words peaks[kDepth];
#pragma clang loop unroll(full)
  for (size_t k = 0; k < kDepth; ++k) {
    strides[k] = hn::Set(kUnsigned, addressing.strides[k]);
    peaks[k] = hn::Zero(kUnsigned);
  }
  for (const uint32_t* const end = rows + count; rows != end; rows += 4, from += 4 * kDepth) {
    Words at[kDepth];
    LoadCoordinates(from, at);
#pragma clang loop unroll(full)
    for (size_t k = 0; k < kDepth; ++k) peaks[k] = hn::Max(peaks[k], at[k]);
    hn::StoreU(RowsAt(at, strides), kUnsigned, rows);
  }
  largest = std::max(largest, hn::ReduceMax(kUnsigned, peaks[0]));
  bool in_range = true;
#pragma clang loop unroll(full)
  for (size_t k = 0; k < kDepth; ++k) {
    in_range &= hn::ReduceMax(kUnsigned, peaks[k]) < addressing.sizes[k];
  }
  return in_range;
}

// For Bounds::kSkip, in one pass however many picks are out of range. `count` is a multiple of 4.
template <size_t kDepth>
void CombineOrSkip(const int32_t* coordinates, size_t count, const Addressing& addressing,
                   uint32_t* rows, IndexSummary& summary) {
  const auto* from = reinterpret_cast<const uint32_t*>(coordinates);
  Words strides[kDepth];
  Words sizes[kDepth];
#pragma clang loop unroll(full)
  for (size_t k = 0; k < kDepth; ++k) {
    strides[k] = hn::Set(kUnsigned, addressing.strides[k]);
    sizes[k] = hn::Set(kUnsigned, addressing.sizes[k]);
  }
  Words peak = hn::Zero(kUnsigned);
  Words any_outside = hn::Zero(kUnsigned);
  for (const uint32_t* const end = rows + count; rows != end; rows += 4, from += 4 * kDepth) {
    Words at[kDepth];
    LoadCoordinates(from, at);
    Words outside = hn::Zero(kUnsigned);
#pragma clang loop unroll(full)
    for (size_t k = 0; k < kDepth; ++k)
      outside =
          hn::Or(outside, hn::VecFromMask(kUnsigned, hn::Eq(hn::Max(at[k], sizes[k]), at[k])));
    peak = hn::Max(peak, at[0]);
    any_outside = hn::Or(any_outside, outside);
    hn::StoreU(hn::Or(RowsAt(at, strides), outside), kUnsigned, rows);
  }
  summary.largest = std::max(summary.largest, hn::ReduceMax(kUnsigned, peak));
  summary.has_skips |= hn::ReduceMax(kUnsigned, any_outside) != 0;
  summary.in_range &= !summary.has_skips;
}

// The commonest case of all, in which an index that is in range is its own row number. Like
// CombineInRange, it returns false if one is not.
bool CopyInRange(const int32_t* indices, size_t count, const Addressing& addressing, uint32_t* rows,
                 uint32_t& largest) {
  const auto* from = reinterpret_cast<const uint32_t*>(indices);
  const auto copy = [&](size_t i) __attribute__((always_inline)) {
    const Words index = hn::LoadU(kUnsigned, from + i);
    hn::StoreU(index, kUnsigned, rows + i);
    return index;
  };
  Words peak = hn::Zero(kUnsigned);
  for (; count >= 16; count -= 16, from += 16, rows += 16)
    peak = hn::Max(peak, hn::Max(hn::Max(copy(0), copy(4)), hn::Max(copy(8), copy(12))));
  for (size_t i = 0; i < count; i += 4) peak = hn::Max(peak, copy(i));
  const uint32_t most = hn::ReduceMax(kUnsigned, peak);
  largest = std::max(largest, most);
  return most < addressing.sizes[0];
}

// The general path, for any number of coordinates and any `bounds`. It handles one axis at a time.
// `count` is a multiple of 4.
void CombineAny(const int32_t* coordinates, size_t count, const Addressing& addressing,
                Bounds bounds, uint32_t* rows, IndexSummary& summary) {
  const auto depth = static_cast<size_t>(addressing.depth);
  const bool clamps = Clamps(bounds);
  const bool wraps = Wraps(bounds);
  const Words skipped = hn::Set(kUnsigned, kSkipped);
  FillElements(rows, 0, sizeof(uint32_t), count);
  for (size_t k = 0; k < depth; ++k) {
    const auto size = static_cast<int32_t>(addressing.sizes[k]);
    const Ints wrap = hn::Set(kSigned, wraps ? size : 0);
    const Ints least = hn::Set(kSigned, clamps ? 0 : kLeast);
    const Ints most = hn::Set(kSigned, clamps ? size - 1 : kMost);
    const Words limit = hn::Set(kUnsigned, addressing.sizes[k]);
    const Words stride = hn::Set(kUnsigned, addressing.strides[k]);
    Words raw_peak = hn::Zero(kUnsigned);
    Words final_peak = hn::Zero(kUnsigned);
    const int32_t* from = coordinates + k;
    for (size_t i = 0; i < count; i += 4, from += 4 * depth) {
      const Ints raw = depth == 1 ? hn::LoadU(kSigned, from)
                                  : hn::Dup128VecFromValues(kSigned, from[0], from[depth],
                                                            from[2 * depth], from[3 * depth]);
      const Ints wrapped = hn::Add(raw, hn::And(hn::BroadcastSignBit(raw), wrap));
      const Words index = hn::BitCast(kUnsigned, hn::Min(hn::Max(wrapped, least), most));
      raw_peak = hn::Max(raw_peak, hn::BitCast(kUnsigned, raw));
      final_peak = hn::Max(final_peak, index);
      const Words row = hn::LoadU(kUnsigned, rows + i);
      const auto is_out = hn::Or(hn::Eq(hn::Max(index, limit), index), hn::Eq(row, skipped));
      hn::StoreU(hn::Or(hn::Add(row, hn::Mul(index, stride)), hn::VecFromMask(kUnsigned, is_out)),
                 kUnsigned, rows + i);
    }
    const uint32_t largest = hn::ReduceMax(kUnsigned, raw_peak);
    if (k == 0) summary.largest = std::max(summary.largest, largest);
    summary.in_range &= largest < addressing.sizes[k];
    summary.has_skips |= hn::ReduceMax(kUnsigned, final_peak) >= addressing.sizes[k];
  }
}

void CombineCoordinates(const int32_t* coordinates, size_t count, const Addressing& addressing,
                        Bounds bounds, uint32_t* rows, IndexSummary& summary) {
  const int depth = addressing.depth;
  const bool is_shallow = depth >= 1 && depth <= 3;
  if (is_shallow && bounds == Bounds::kSkip) {
    const auto combine = depth == 1   ? CombineOrSkip<1>
                         : depth == 2 ? CombineOrSkip<2>
                                      : CombineOrSkip<3>;
    return combine(coordinates, count, addressing, rows, summary);
  }
  if (is_shallow && summary.in_range) {
    const auto combine = depth == 2                   ? CombineInRange<2>
                         : depth == 3                 ? CombineInRange<3>
                         : addressing.strides[0] == 1 ? CopyInRange
                                                      : CombineInRange<1>;
    if (combine(coordinates, count, addressing, rows, summary.largest)) return;
  }
  CombineAny(coordinates, count, addressing, bounds, rows, summary);
}

// Adds to each row number the offset that the walk `base` gives for that pick. `first` is the
// position of the first pick. This is how gatherElements adds a pick's own coordinates.
void AddBase(const Walk& base, size_t first, size_t count, uint32_t* rows) {
  const int last = base.rank - 1;
  const size_t length = base.dims[last];
  const auto stride = static_cast<uint32_t>(base.strides[0][last]);
  const size_t runs_per_plane = last > 0 ? base.dims[last - 1] : 1;
  const Words skipped = hn::Set(kUnsigned, kSkipped);
  const Words ramp = hn::Mul(Ramp(kUnsigned), hn::Set(kUnsigned, stride));
  size_t run = first / length;
  size_t column = first % length;
  while (count > 0) {
    // A run along the last axis may be very short. OffsetAt divides, so it is called only once for
    // each plane, and the runs within a plane are reached by adding a stride.
    size_t start = base.OffsetAt(0, run, last);
    for (size_t left = runs_per_plane - run % runs_per_plane; left > 0 && count > 0;
         --left, ++run) {
      size_t steps = std::min(count, length - column);
      auto offset = static_cast<uint32_t>(start + column * stride);
      count -= steps;
      for (; steps >= 4; steps -= 4, rows += 4, offset += 4 * stride) {
        const Words row = hn::LoadU(kUnsigned, rows);
        const Words moved = hn::Add(row, hn::Add(ramp, hn::Set(kUnsigned, offset)));
        hn::StoreU(hn::Or(moved, hn::VecFromMask(kUnsigned, hn::Eq(row, skipped))), kUnsigned,
                   rows);
      }
      for (; steps > 0; --steps, ++rows, offset += stride) *rows += *rows == kSkipped ? 0 : offset;
      column = 0;
      if (last > 0) start += base.strides[0][last - 1];
    }
  }
}

}  // namespace

IndexSummary ScanIndices(const uint32_t* indices, size_t count, uint32_t size) {
  const auto pair = [&](size_t i) {
    return hn::Max(hn::LoadU(kUnsigned, indices + i), hn::LoadU(kUnsigned, indices + i + 4));
  };
  Words peak = hn::Zero(kUnsigned);
  for (; count >= 16; count -= 16, indices += 16) peak = hn::Max(peak, hn::Max(pair(0), pair(8)));
  for (size_t i = 0; i < count; i += 4) {
    const auto is_own = FirstLanes(kUnsigned, count - i);
    peak = hn::Max(peak, hn::IfThenElseZero(is_own, hn::LoadU(kUnsigned, indices + i)));
  }
  const uint32_t largest = hn::ReduceMax(kUnsigned, peak);
  return {.in_range = largest < size, .largest = largest};
}

IndexSummary ResolveIndices(const uint8_t* indices, DType dtype, const Addressing& addressing,
                            Bounds bounds, size_t begin, size_t end, uint32_t* rows) {
  return ResolveRun(indices + begin * addressing.depth * SizeOf(dtype), dtype, addressing, bounds,
                    begin, end, rows);
}

IndexSummary ResolveRun(const uint8_t* run, DType dtype, const Addressing& addressing,
                        Bounds bounds, size_t begin, size_t end, uint32_t* rows) {
  const auto depth = static_cast<size_t>(addressing.depth);
  alignas(16) int32_t narrowed[kBlock * kMaxRank + kReadSlack];
  IndexSummary summary;
  while (begin < end) {
    const size_t left = end - begin;
    const size_t count = left < 4 ? left : std::min(kBlock, left & ~size_t{3});
    const uint8_t* source = std::exchange(run, run + count * depth * SizeOf(dtype));
    const auto* coordinates = reinterpret_cast<const int32_t*>(source);
    if (dtype != DType::kInt32 || count < 4) {
      SaturateToInt32(source, dtype, count * depth, narrowed);
      coordinates = narrowed;
    }
    if (count < 4) {
      // The last picks are padded to a full vector by repeating the final one, which cannot change
      // the summary.
      for (size_t i = count * depth; i < 4 * depth; ++i) narrowed[i] = narrowed[i - depth];
      uint32_t padded[4];
      CombineCoordinates(narrowed, 4, addressing, bounds, padded, summary);
      CopyBytes(rows, padded, count * sizeof(uint32_t));
    } else {
      CombineCoordinates(coordinates, count, addressing, bounds, rows, summary);
    }
    if (addressing.base.rank > 0) AddBase(addressing.base, begin, count, rows);
    begin += count;
    rows += count;
  }
  return summary;
}

void MergeSkips(const uint32_t* from, const uint32_t* to, size_t count, uint32_t* out) {
  for (size_t i = 0; i < count; i += 4) {
    const auto is_skipped = hn::Eq(hn::LoadU(kUnsigned, from + i), hn::Set(kUnsigned, kSkipped));
    const Words row = hn::Or(hn::LoadU(kUnsigned, to + i), hn::VecFromMask(kUnsigned, is_skipped));
    StoreUpTo(row, kUnsigned, out + i, count - i);
  }
}

void SkipRow(const uint32_t* rows, uint32_t row, size_t count, uint32_t* out) {
  for (size_t i = 0; i < count; i += 4) {
    const Words raw = hn::LoadU(kUnsigned, rows + i);
    const Words is_row = hn::VecFromMask(kUnsigned, hn::Eq(raw, hn::Set(kUnsigned, row)));
    StoreUpTo(hn::Or(raw, is_row), kUnsigned, out + i, count - i);
  }
}

void SplitRows(const uint32_t* rows, size_t count, size_t parts, uint32_t* out) {
  const Words ramp = Ramp(kUnsigned);
  for (const uint32_t* const end = rows + count; rows != end; ++rows, out += parts) {
    const Words skip = hn::Set(kUnsigned, *rows == kSkipped ? kSkipped : 0);
    for (size_t part = 0; part < parts; part += 4) {
      const Words first = hn::Set(kUnsigned, static_cast<uint32_t>(*rows * parts + part));
      hn::StoreU(hn::Or(hn::Add(first, ramp), skip), kUnsigned, out + part);
    }
  }
}

}  // namespace strew
