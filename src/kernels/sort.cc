// A radix sort. Wasm's vectors have no scatter instruction, so items are moved by scalar code.
// Vectors serve for the scans, and for sorting short runs.
#include "kernels/sort.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/threads.h"
#include "kernels/copy.h"
#include "kernels/simd.h"

namespace strew {
namespace {

using tuning::kMostDigitBits;
using tuning::kMostItemsToRank;

constexpr size_t kMostBuckets = size_t{1} << kMostDigitBits;

HWY_INLINE hn::Vec<Full<uint32_t>> LoadPair(const SortItem* items) {
  return hn::LoadU(Full<uint32_t>(), &items->payload);
}

HWY_INLINE hn::Vec<Full<uint32_t>> LoadKeys(const SortItem* items) {
  return hn::ConcatOdd(Full<uint32_t>(), LoadPair(items + 2), LoadPair(items));
}

// Sorts a short run without branching on keys. An item's place is the number of smaller keys, plus
// the number of equal keys that come before it.
HWY_NOINLINE void SortByRank(const SortItem* items, size_t count, SortItem* out) {
  const Full<int32_t> d;
  alignas(16) int32_t keys[kMostItemsToRank + 8];
  alignas(16) int32_t ranks[kMostItemsToRank + 8];
  alignas(16) int32_t ties[kMostItemsToRank + 8];
  // The last load overlaps the one before, since the items past the end may be another thread's.
  static_assert(tuning::kMostItemsToInsert >= 3);
  for (size_t i = 0; i < count; i += 4) {
    const size_t at = std::min(i, count - 4);
    hn::StoreU(hn::Xor(hn::BitCast(d, LoadKeys(items + at)), hn::SignBit(d)), d, keys + at);
  }
  for (size_t i = 0; i < count; i += 8) {
    const auto first = hn::Load(d, keys + i);
    const auto second = hn::Load(d, keys + i + 4);
    auto first_ranks = hn::Zero(d);
    auto second_ranks = hn::Zero(d);
    hn::Store(first_ranks, d, ties + i);
    hn::Store(first_ranks, d, ties + i + 4);
    for (const int32_t* key = keys; key != keys + count; ++key) {
      const auto other = hn::Set(d, *key);
      first_ranks = hn::Sub(first_ranks, hn::VecFromMask(d, hn::Lt(other, first)));
      second_ranks = hn::Sub(second_ranks, hn::VecFromMask(d, hn::Lt(other, second)));
    }
    hn::Store(first_ranks, d, ranks + i);
    hn::Store(second_ranks, d, ranks + i + 4);
  }
  for (size_t i = 0; i < count; ++i) out[ranks[i] + ties[ranks[i]]++] = items[i];
}

void SortByInsertion(const SortItem* items, size_t count, SortItem* out) {
  for (size_t i = 0; i < count; ++i) {
    const SortItem item = items[i];
    SortItem* place = out + i;
    for (; place != out && place[-1].key > item.key; --place) *place = place[-1];
    *place = item;
  }
}

// One digit of the radix sort: `bits` bits of `key - least`, starting at bit `shift`.
struct Digit {
  uint32_t least;
  int shift;
  int bits;

  size_t buckets() const { return size_t{1} << bits; }
  HWY_INLINE uint32_t Of(uint64_t item) const {
    return ((static_cast<uint32_t>(item >> 32) - least) >> shift) & ((1U << bits) - 1);
  }
};

// A digit that covers every bit in which the keys differ. There must be at least four items.
Digit SpanOf(const SortItem* items, size_t count) {
  const Full<uint32_t> d;
  const auto first = hn::Set(d, items->key);
  auto least = LoadKeys(items + count - 4);
  auto most = least;
  auto changes = hn::Xor(least, first);
  for (const SortItem* const end = items + count - 4; items < end; items += 4) {
    const auto keys = LoadKeys(items);
    least = hn::Min(least, keys);
    most = hn::Max(most, keys);
    changes = hn::Or(changes, hn::Xor(keys, first));
  }
  changes = hn::Or(changes, hn::Reverse(d, changes));
  const uint32_t changed = hn::GetLane(hn::Or(changes, hn::Reverse2(d, changes)));
  const int shift = changed == 0 ? 0 : std::countr_zero(changed);
  const uint32_t low = hn::ReduceMin(d, least);
  return {low, shift, static_cast<int>(std::bit_width((hn::ReduceMax(d, most) - low) >> shift))};
}

template <class Visit>
HWY_INLINE void ForEachItem(const SortItem* items, size_t count, const Visit& visit) {
  for (; count >= 4; count -= 4, items += 4) {
#pragma clang loop unroll(full)
    for (size_t i = 0; i < 4; ++i) visit(ReadUnaligned<uint64_t>(items + i));
  }
  for (; count > 0; --count) visit(ReadUnaligned<uint64_t>(items++));
}

HWY_NOINLINE void CountDigits(const SortItem* items, size_t count, Digit digit, uint32_t* counts) {
  FillElements(counts, 0, sizeof *counts, digit.buckets());
  ForEachItem(items, count, [=](uint64_t item) { ++counts[digit.Of(item)]; });
}

HWY_NOINLINE void Distribute(const SortItem* items, size_t count, Digit digit, uint32_t* next,
                             SortItem* out) {
  ForEachItem(items, count, [=](uint64_t item) {
    std::memcpy(out + next[digit.Of(item)]++, &item, sizeof item);
  });
}

// Each of `parts` has counted its own items for each bucket. This replaces each count by the
// position where that part's items start in that bucket.
HWY_NOINLINE void StartBuckets(uint32_t (*counts)[kMostBuckets], size_t parts, size_t buckets) {
  const Full<uint32_t> d;
  auto before = hn::Zero(d);
  for (size_t i = 0; i < buckets; i += 4) {
    auto sizes = hn::Zero(d);
    for (size_t part = 0; part < parts; ++part)
      sizes = hn::Add(sizes, hn::Load(d, counts[part] + i));
    auto ends = hn::Add(sizes, hn::ShiftLeftLanes<1>(d, sizes));
    ends = hn::Add(before, hn::Add(ends, hn::ShiftLeftLanes<2>(d, ends)));
    before = hn::Broadcast<3>(ends);
    for (size_t part = parts; part-- > 0;) {
      ends = hn::Sub(ends, hn::Load(d, counts[part] + i));
      hn::Store(ends, d, counts[part] + i);
    }
  }
}

void SortItems(SortItem* items, SortItem* spare, size_t count, SortItem* out, bool may_split);

// Distributes the items by their highest digit, into buckets that fit the cache, and then sorts
// each bucket.
HWY_NOINLINE void SortByBuckets(SortItem* items, SortItem* spare, size_t count, SortItem* out,
                                Digit digit, bool may_split) {
  alignas(16) uint32_t next[tuning::kMostPartsToDeal][kMostBuckets];
  const size_t parts = may_split ? std::min<size_t>(ThreadCount(), tuning::kMostPartsToDeal) : 1;
  const size_t share = (count + parts - 1) / parts;
  for (const bool distributes : {false, true}) {
    if (distributes) StartBuckets(next, parts, digit.buckets());
    ParallelFor(parts, uint64_t{share} * 2 * sizeof(SortItem), [&](size_t part, size_t end) {
      for (; part < end; ++part) {
        const size_t length = std::min(share, count - part * share);
        if (distributes) {
          Distribute(items + part * share, length, digit, next[part], spare);
        } else {
          CountDigits(items + part * share, length, digit, next[part]);
        }
      }
    });
  }
  // Buckets differ in size, so the tasks divide the items evenly, and each sorts the buckets that
  // start within its range.
  ParallelFor(count, may_split ? 2 * sizeof(SortItem) : 0, [&](size_t begin, size_t end) {
    size_t start = 0;
    for (const uint32_t* stop = next[parts - 1]; start < end; start = *stop++) {
      if (start < begin || *stop == start) continue;
      SortItems(spare + start, items + start, *stop - start, out + start, false);
    }
  });
}

// Leaves the sorted items in `out`, which is either `items` or `spare`.
void SortItems(SortItem* items, SortItem* spare, size_t count, SortItem* out, bool may_split) {
  if (count <= tuning::kMostItemsToInsert) return SortByInsertion(items, count, out);
  if (count <= kMostItemsToRank) {
    SortByRank(items, count, spare);
    items = spare;
  } else if (const Digit span = SpanOf(items, count);
             count > tuning::kMostItemsInCache && span.bits > kMostDigitBits) {
    constexpr int kBits = tuning::kFirstDigitBits;
    const Digit highest{span.least, span.shift + span.bits - kBits, kBits};
    return SortByBuckets(items, spare, count, out, highest, may_split);
  } else {
    // Sort by the lowest digit first. Digits are sized so that there are not many more buckets than
    // items.
    const int most_bits = std::min<int>(std::bit_width(count) + 1, kMostDigitBits);
    const int passes = (span.bits + most_bits - 1) / most_bits;
    alignas(16) uint32_t next[1][kMostBuckets];
    for (int pass = 0; pass < passes; ++pass, std::swap(items, spare)) {
      const int bits = std::max((span.bits + passes - 1) / passes, 2);
      const Digit digit{span.least, span.shift + pass * bits, bits};
      CountDigits(items, count, digit, next[0]);
      StartBuckets(next, 1, digit.buckets());
      Distribute(items, count, digit, next[0], spare);
    }
  }
  if (items != out) CopyBytes(out, items, count * sizeof *out);
}

// Sorts each run of equal keys by word number `word` of the rows. Every key is then replaced by the
// position where its new run of equal rows starts. Returns whether there were any ties to break.
bool BreakTies(const KeyRows& rows, size_t word, SortItem* items, SortItem* spare, bool may_split) {
  const uint32_t* column = rows.words + (rows.is_wide ? word ^ 1 : word);
  bool has_ties = false;
  for (size_t begin = 0, end = 1; begin < rows.count; begin = end++) {
    while (end < rows.count && items[end].key == items[begin].key) ++end;
    if (end - begin > 1) {
      has_ties = true;
      for (size_t i = begin; i < end; ++i) items[i].key = column[items[i].payload * rows.width];
      SortItems(items + begin, spare, end - begin, items + begin, may_split);
    }
    uint32_t last = items[begin].key;
    auto start = static_cast<uint32_t>(begin);
    for (uint32_t i = start; i < end; ++i) {
      start = items[i].key == last ? start : i;
      last = std::exchange(items[i].key, start);
    }
  }
  return has_ties;
}

// The items of the sorted order from rank `first` on, in no order yet, and as much spare room.
struct Run {
  SortItem* items;
  SortItem* spare;
  size_t first;
  size_t count;
  bool has_low_words;  // Whether the keys are the high words of wide ones.
};

// A radix sort from the highest digit, which goes on only in the buckets that hold one of `ranks`.
// It puts those items in their places in `out`.
void SelectInRun(const KeyRows& rows, Run run, std::span<const uint32_t> ranks, SortItem* out) {
  if (run.count <= kMostItemsToRank) {
    SortItems(run.items, run.spare, run.count, run.items, false);
    if (run.has_low_words)
      BreakTies({rows.words, run.count, 2, true}, 1, run.items, run.spare, false);
  } else if (const Digit span = SpanOf(run.items, run.count); span.bits > 0) {
    const int bits = std::clamp<int>(std::min<int>(span.bits, std::bit_width(run.count)), 2,
                                     tuning::kFirstDigitBits);
    const Digit highest{span.least, span.shift + std::max(span.bits - bits, 0), bits};
    alignas(16) uint32_t next[1][kMostBuckets];
    CountDigits(run.items, run.count, highest, next[0]);
    StartBuckets(next, 1, highest.buckets());
    Distribute(run.items, run.count, highest, next[0], run.spare);
    // Each entry of `next` is now the end of its bucket.
    while (!ranks.empty()) {
      const uint32_t* const end =
          std::upper_bound(next[0], next[0] + highest.buckets(), ranks[0] - run.first);
      const size_t start = end == next[0] ? 0 : end[-1];
      size_t inside = 1;
      while (inside < ranks.size() && ranks[inside] < run.first + *end) ++inside;
      SelectInRun(rows,
                  {run.spare + start, run.items + start, run.first + start, *end - start,
                   run.has_low_words},
                  ranks.first(inside), out);
      ranks = ranks.subspan(inside);
    }
    return;
  } else if (std::exchange(run.has_low_words, false)) {
    for (SortItem& item : std::span(run.items, run.count)) item.key = rows.words[2 * item.payload];
    return SelectInRun(rows, run, ranks, out);
  }
  for (const uint32_t rank : ranks) out[rank] = run.items[rank - run.first];
}

}  // namespace

void DealItems(const KeyRows& rows, const uint32_t* buckets, uint32_t first_payload, uint32_t* next,
               SortItem* out) {
  const size_t width = rows.width;
  const uint32_t* key = rows.words + (rows.is_wide ? 1 : 0);
  const auto deal = [&](uint32_t i) {
    const uint64_t item = uint64_t{key[i * width]} << 32 | (first_payload + i);
    std::memcpy(out + next[buckets[i]]++, &item, sizeof item);
  };
  size_t left = rows.count;
  for (; left >= 4; left -= 4, key += 4 * width, buckets += 4, first_payload += 4) {
#pragma clang loop unroll(full)
    for (uint32_t i = 0; i < 4; ++i) deal(i);
  }
  for (uint32_t i = 0; i < left; ++i) deal(i);
}

void SortRanks(const KeyRows& rows, std::span<const uint32_t> ranks, SortItem* items,
               SortItem* spare) {
  SelectInRun(rows, {items, spare, 0, rows.count, rows.is_wide}, ranks, items);
}

void SortRows(const KeyRows& rows, SortItem* items, SortItem* spare, bool may_split,
              const uint32_t* payloads) {
  const Full<uint32_t> d;
  const size_t count = rows.count;
  const uint32_t* column = rows.words + (rows.is_wide ? 1 : 0);
  size_t i = 0;
  auto numbers = Ramp(d);
  for (; rows.width == 1 && i + 4 <= count; i += 4, numbers = hn::Add(numbers, hn::Set(d, 4))) {
    hn::StoreInterleaved2(payloads != nullptr ? hn::LoadU(d, payloads + i) : numbers,
                          hn::LoadU(d, column + i), d, &items[i].payload);
  }
  for (; i < count; ++i) {
    items[i] = {payloads != nullptr ? payloads[i] : static_cast<uint32_t>(i),
                column[i * rows.width]};
  }
  SortItems(items, spare, count, items, may_split);
  for (size_t word = 1; word < rows.width && BreakTies(rows, word, items, spare, may_split);)
    ++word;
}

void TakePayloads(const SortItem* items, size_t count, uint32_t* out) {
  const Full<uint32_t> d;
  size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    hn::StoreU(hn::ConcatEven(d, LoadPair(items + i + 2), LoadPair(items + i)), d, out + i);
  }
  for (; i < count; ++i) out[i] = items[i].payload;
}

}  // namespace strew
