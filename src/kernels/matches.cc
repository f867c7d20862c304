#include "kernels/matches.h"

#include <algorithm>
#include <cmath>

#include "core/tuning.h"
#include "kernels/simd.h"

namespace strew {
namespace {

// Puts `hit` in the place `at` of a heap, or further down if it beats a child there.
HWY_INLINE void SiftDown(Hit* heap, size_t size, size_t at, Hit hit) {
  for (size_t child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
    if (child + 1 < size && heap[child].Beats(heap[child + 1])) ++child;
    if (!hit.Beats(heap[child])) break;
    heap[at] = heap[child];
  }
  heap[at] = hit;
}

// Sorts by the scores in float32 first. Only hits that tie in those are then compared in full.
void SortFewHits(std::span<Hit> hits) {
  constexpr size_t kMost = tuning::kMostHitsToRank;
  float keys[kMost + 8];
  uint32_t ranks[kMost + 8];
  Hit unsorted[kMost];
  const size_t count = hits.size();
  for (size_t i = 0; i < count; ++i) {
    unsorted[i] = hits[i];
    keys[i] = static_cast<float>(-hits[i].score);
  }
  if (RankKeys(keys, count, ranks)) {
    for (size_t i = 0; i < count; ++i) hits[ranks[i]] = unsorted[i];
    return;
  }
  uint8_t placed[kMost] = {};  // How many hits of each rank are in place.
  for (size_t i = 0; i < count; ++i) {
    size_t at = ranks[i] + placed[ranks[i]]++;
    for (; at > ranks[i] && unsorted[i].Beats(hits[at - 1]); --at) hits[at] = hits[at - 1];
    hits[at] = unsorted[i];
  }
}

// Writes four hits with two stores. The results of a search of points are scattered in memory, and
// the fewer stores each takes, the more of their cache misses overlap.
HWY_INLINE void WriteFourHits(const Hit* hits, double sign, float* values, uint32_t* rows) {
  static_assert(sizeof(Hit) == 16 && offsetof(Hit, row) == 8);
  const Full<double> d;
  const Full<uint32_t> du;
  const hn::Full64<float> half;
  hn::Vec<decltype(half)> scores[2];
  hn::Vec<decltype(du)> tails[2];
#pragma clang loop unroll(full)
  for (size_t pair = 0; pair < 2; ++pair) {
    const auto first = hn::LoadU(d, &hits[2 * pair].score);
    const auto second = hn::LoadU(d, &hits[2 * pair + 1].score);
    const auto both = hn::InterleaveLower(d, first, second);
    scores[pair] = hn::DemoteTo(half, both * hn::Set(d, sign) + hn::Zero(d));
    tails[pair] = hn::BitCast(du, hn::InterleaveUpper(d, first, second));
  }
  hn::StoreU(hn::Combine(Full<float>(), scores[1], scores[0]), Full<float>(), values);
  hn::StoreU(hn::ConcatEven(du, tails[1], tails[0]), du, rows);
}

template <class T>
HWY_INLINE void WriteHitsAs(std::span<const Hit> hits, double sign, T* values, uint32_t* rows) {
  if constexpr (sizeof(T) == sizeof(float)) {
    for (; hits.size() >= 4; hits = hits.subspan(4), values += 4, rows += 4)
      WriteFourHits(hits.data(), sign, values, rows);
  }
  for (const Hit& hit : hits) {
    *values++ = static_cast<T>(hit.score * sign + 0);  // Adding 0 turns -0 into 0.
    *rows++ = hit.row;
  }
}

}  // namespace

void Matches::Offer(Hit hit) {
  if (!hit.Beats(bar_)) return;
  Hit* const heap = room_.data();
  if (room_.size() < limit_ || count_ < limit_) {
    if (count_ < room_.size()) heap[count_] = hit;
    if (++count_ < limit_ || has_overflowed()) return;
    for (size_t at = count_ / 2; at-- > 0;) SiftDown(heap, count_, at, heap[at]);
  } else {
    SiftDown(heap, count_, 0, hit);
  }
  bar_ = heap[0];
}

void Matches::Merge(const Matches& other) {
  if (other.has_overflowed()) {
    count_ += other.count_;
    room_ = {};
    return;
  }
  for (const Hit& hit : other.hits()) Offer(hit);
}

void Matches::Sort() {
  if (!is_sorted_ && !has_overflowed()) SortHits(room_.first(count_));
  is_sorted_ = true;
}

// A quicksort. No two hits are equal, so the choice of pivots cannot change the result.
void SortHits(std::span<Hit> hits) {
  uint32_t random = 1;
  while (hits.size() > tuning::kMostHitsToRank) {
    random = random * 1664525 + 1013904223;
    std::swap(hits[static_cast<size_t>(uint64_t{random} * hits.size() >> 32)], hits.back());
    const Hit pivot = hits.back();
    size_t better = 0;
    for (Hit& hit : hits) {
      const bool is_better = hit.Beats(pivot);
      std::swap(hit, hits[better]);
      better += is_better ? 1 : 0;
    }
    // The pivot was the last hit to be swapped, so it now lies between the two parts.
    std::span<Hit> shorter = hits.first(better);
    hits = hits.subspan(better + 1);
    if (shorter.size() > hits.size()) std::swap(shorter, hits);
    SortHits(shorter);
  }
  SortFewHits(hits);
}

bool RankKeys(float* keys, size_t count, uint32_t* ranks) {
  const Full<float> d;
  const Full<uint32_t> du;
  // Nothing is less than the padding, so its ranks are 0.
  hn::StoreU(hn::Set(d, -INFINITY), d, keys + count);
  hn::StoreU(hn::Set(d, -INFINITY), d, keys + count + 4);
  auto total = hn::Zero(du);
  for (size_t i = 0; i < count; i += 8) {
    const auto first_keys = hn::LoadU(d, keys + i);
    const auto second_keys = hn::LoadU(d, keys + i + 4);
    auto first = hn::Zero(du);
    auto second = first;
    for (size_t other = 0; other < count; ++other) {
      const auto key = hn::Set(d, keys[other]);
      first -= hn::BitCast(du, hn::VecFromMask(d, hn::Lt(key, first_keys)));
      second -= hn::BitCast(du, hn::VecFromMask(d, hn::Lt(key, second_keys)));
    }
    hn::StoreU(first, du, ranks + i);
    hn::StoreU(second, du, ranks + i + 4);
    total += first + second;
  }
  // Each pair of different keys adds one to the total.
  return hn::ReduceSum(du, total) == count * (count - 1) / 2;
}

void WriteHits(std::span<const Hit> hits, bool negates, void* values, size_t value_size,
               uint32_t* rows) {
  const double sign = negates ? -1 : 1;
  if (value_size == sizeof(float))
    return WriteHitsAs(hits, sign, static_cast<float*>(values), rows);
  WriteHitsAs(hits, sign, static_cast<double*>(values), rows);
}

}  // namespace strew
