#include "kernels/edges.h"

#include <array>
#include <bit>
#include <limits>

#include "kernels/lane_bits.h"
#include "kernels/reducers.h"

namespace strew {
namespace {

// Single values. Two groups of equal length, as neighbours mostly are, take a lane each.
template <bool kWeighted>
void SumValues(const GroupedEdges& given, size_t group, size_t end) {
  const GroupedEdges job = given;  // A copy, which no store can change.
  const auto* const rows = job.groups->rows.data<uint32_t>();
  const auto* const starts = job.groups->starts.data<uint32_t>();
  const auto* const source = reinterpret_cast<const float*>(job.source);
  auto* const out = reinterpret_cast<float*>(job.out);
  const auto term = [&](size_t place) __attribute__((always_inline)) {
    const float value = source[job.from[place]];
    return kWeighted ? value * job.weights[place] : value;
  };
  const auto start = [&](size_t at) __attribute__((always_inline)) -> double {
    return job.reads_self ? out[rows[at]] : 0;
  };
  const auto finish = [&](size_t at, double total, size_t count) __attribute__((always_inline)) {
    if (job.divides) total /= static_cast<double>(count + (job.reads_self ? 1 : 0));
    out[rows[at]] = static_cast<float>(total);
  };
  const hn::FixedTag<float, 2> narrow;
  const Full<double> wide;
  while (group < end) {
    size_t place = starts[group];
    const size_t stop = starts[group + 1];
    const size_t count = stop - place;
    if (group + 1 < end && starts[group + 2] - stop == count) {
      auto totals = hn::Dup128VecFromValues(wide, start(group), start(group + 1));
      do {
        const auto terms = hn::InsertLane(hn::Set(narrow, term(place)), 1, term(place + count));
        totals = hn::Add(totals, hn::PromoteTo(wide, terms));
      } while (++place < stop);
      finish(group++, hn::GetLane(totals), count);
      finish(group++, hn::ExtractLane(totals, 1), count);
    } else {
      double total = start(group);
      do {
        total += term(place);
      } while (++place < stop);
      finish(group++, total, count);
    }
  }
}

template <size_t kWidth, bool kWeighted>
void SumGroups(const GroupedEdges& given, size_t begin, size_t end) {
  const GroupedEdges job = given;  // A copy, which no store can change.
  const auto* const rows = job.groups->rows.data<uint32_t>();
  const auto* const starts = job.groups->starts.data<uint32_t>();
  const auto* const source = reinterpret_cast<const float*>(job.source);
  // A row is one or two halves. A row of three has a fourth lane, which is never stored.
  constexpr size_t kHalves = (kWidth + 1) / 2;
  const hn::FixedTag<float, 2> narrow;
  const hn::Rebind<double, decltype(narrow)> wide;
  size_t place = starts[begin];
  for (size_t group = begin; group < end; ++group) {
    float* const out = reinterpret_cast<float*>(job.out) + rows[group] * kWidth;
    const size_t stop = starts[group + 1];
    const size_t count = stop - place + (job.reads_self ? 1 : 0);
    auto low = hn::Zero(wide);
    auto high = hn::Zero(wide);
    const hn::FixedTag<float, kWidth == 3 ? 1 : 2> rest;
    if (job.reads_self) {
      low = hn::PromoteTo(wide, hn::LoadU(narrow, out));
      if constexpr (kHalves > 1)
        high = hn::PromoteTo(wide, hn::ResizeBitCast(narrow, hn::LoadU(rest, out + 2)));
    }
    do {
      const float* const row = source + job.from[place] * kWidth;
      const auto term = [&](size_t column) __attribute__((always_inline)) {
        const auto values = hn::LoadU(narrow, row + column);
        return hn::PromoteTo(
            wide, kWeighted ? hn::Mul(values, hn::Set(narrow, job.weights[place])) : values);
      };
      low = hn::Add(low, term(0));
      if constexpr (kHalves > 1) high = hn::Add(high, term(2));
    } while (++place < stop);
    if (job.divides) {
      low = hn::Div(low, hn::Set(wide, static_cast<double>(count)));
      high = hn::Div(high, hn::Set(wide, static_cast<double>(count)));
    }
    hn::StoreU(hn::DemoteTo(narrow, low), narrow, out);
    if constexpr (kHalves > 1)
      hn::StoreU(hn::ResizeBitCast(rest, hn::DemoteTo(narrow, high)), rest, out + 2);
  }
}

// The minimum or the maximum of single values.
template <class T, class Op>
void CompareInGroups(const GroupedEdges& given, size_t begin, size_t end) {
  const GroupedEdges job = given;
  const auto* const rows = job.groups->rows.data<uint32_t>();
  const auto* const starts = job.groups->starts.data<uint32_t>();
  const auto* const source = reinterpret_cast<const T*>(job.source);
  using Limits = std::numeric_limits<T>;
  constexpr T kMost = Limits::has_infinity ? Limits::infinity() : Limits::max();
  constexpr T kLeast = Limits::has_infinity ? -Limits::infinity() : Limits::min();
  const hn::FixedTag<T, 1> d;
  size_t place = starts[begin];
  for (size_t group = begin; group < end; ++group) {
    T* const out = reinterpret_cast<T*>(job.out) + rows[group];
    const size_t stop = starts[group + 1];
    auto best =
        job.reads_self ? hn::LoadU(d, out) : hn::Set(d, std::is_same_v<Op, MinOf> ? kMost : kLeast);
    do {
      best = Op{}(best, hn::LoadU(d, source + job.from[place]));
    } while (++place < stop);
    hn::StoreU(best, d, out);
  }
}

// For each set of four 32-bit lanes, the byte shuffle that moves those lanes to the front.
constexpr auto kPackingShuffles = [] {
  std::array<uint8_t, 16 * 16> shuffles = {};
  for (size_t lanes = 0; lanes < 16; ++lanes) {
    size_t at = 16 * lanes;
    for (uint8_t byte = 0; byte < 16; ++byte) {
      if ((lanes >> (byte / 4) & 1) != 0) shuffles[at++] = byte;
    }
  }
  return shuffles;
}();

}  // namespace

GroupedEdgesKernel GroupedEdgesKernelFor(Reduce reduce, DType dtype, size_t width, bool weighted) {
  static constexpr GroupedEdgesKernel kSums[][2] = {{SumValues<false>, SumValues<true>},
                                                    {SumGroups<2, false>, SumGroups<2, true>},
                                                    {SumGroups<3, false>, SumGroups<3, true>},
                                                    {SumGroups<4, false>, SumGroups<4, true>}};
  if (width == 0 || width > std::size(kSums) || reduce == Reduce::kReplace ||
      reduce == Reduce::kProd)
    return nullptr;
  if (IsSum(reduce)) return dtype == DType::kFloat32 ? kSums[width - 1][weighted ? 1 : 0] : nullptr;
  if (width > 1 || weighted) return nullptr;
  const bool is_min = reduce == Reduce::kMin;
  if (dtype == DType::kFloat32)
    return is_min ? CompareInGroups<float, MinOf> : CompareInGroups<float, MaxOf>;
  if (dtype == DType::kInt32)
    return is_min ? CompareInGroups<int32_t, MinOf> : CompareInGroups<int32_t, MaxOf>;
  return nullptr;
}

size_t KeepEdgesIntoRows(const uint32_t* from, const uint32_t* to, size_t begin, size_t end,
                         size_t first_row, size_t end_row, EdgeLists kept) {
  const Full<uint32_t> d;
  const auto least = hn::Set(d, static_cast<uint32_t>(first_row));
  const auto most = hn::Set(d, static_cast<uint32_t>(end_row - 1));
  auto position = Ramp(d, static_cast<uint32_t>(begin));
  size_t count = 0;
  const auto take = [&](size_t edge, uint32_t lanes) __attribute__((always_inline)) {
    const auto rows = hn::LoadU(d, to + edge);
    lanes &= LaneBits(d, hn::Eq(hn::Clamp(rows, least, most), rows));
    const auto shuffle = hn::BitCast(d, hn::LoadU(Full<uint8_t>(), &kPackingShuffles[16 * lanes]));
    hn::StoreU(hn::TableLookupBytes(hn::LoadU(d, from + edge), shuffle), d, kept.from + count);
    hn::StoreU(hn::TableLookupBytes(rows, shuffle), d, kept.to + count);
    hn::StoreU(hn::TableLookupBytes(position, shuffle), d, kept.positions + count);
    count += std::popcount(lanes);
    position = hn::Add(position, hn::Set(d, 4));
  };
  for (; begin + 4 <= end; begin += 4) take(begin, 15);
  if (begin < end) take(begin, (1U << (end - begin)) - 1);
  return count;
}

}  // namespace strew
