// These loops are scalar because every step reads or writes at an address that depends on a key.
// Wasm's vectors have no gather or scatter instructions.
#include "kernels/distinct.h"

#include <algorithm>

#include "core/indexing.h"
#include "kernels/copy.h"
#include "kernels/simd.h"

namespace strew {
namespace {

HWY_INLINE uint32_t HomeOf(const uint32_t* row, size_t width, int slot_bits) {
  constexpr uint32_t kGoldenRatio = 0x9E3779B1;
  uint32_t hash = 0;
  for (size_t word = 0; word < width; ++word) hash = (hash ^ hash >> 15 ^ row[word]) * kGoldenRatio;
  return hash >> (32 - slot_bits);
}

HWY_INLINE bool AreEqual(const uint32_t* a, const uint32_t* b, size_t width) {
  uint32_t changes = 0;
  for (size_t word = 0; word < width; ++word) changes |= a[word] ^ b[word];
  return changes == 0;
}

// The fast path: tallies rows from `at` on for as long as each is found in the first slot that it
// hashes to, and returns the first row that is not. An empty slot reads as id 0, the first row, and
// so needs no test of its own. Rows have `kWidth` words, or any number if that is 0.
template <size_t kWidth>
size_t TallyKnown(const KeyRows& rows, const HashTable& table, const Tally& tally, size_t at) {
  const size_t width = kWidth > 0 ? kWidth : rows.width;
  const auto [slots, slot_bits, distinct, capacity] = table;
  uint32_t* const counts = tally.counts;
  uint32_t* id = tally.ids + at;
  const uint32_t* const end = tally.ids + rows.count;
  for (const uint32_t* row = rows.words + at * width; id != end; ++id, row += width) {
    const uint32_t found = slots[HomeOf(row, width, slot_bits)];
    if (!AreEqual(distinct + found * width, row, width)) break;
    *id = found;
    ++counts[found];
  }
  return id - tally.ids;
}

template <class Visit>
HWY_INLINE void ForEachPosition(size_t count, const Visit& visit) {
  size_t at = 0;
  for (; at + 8 <= count; at += 8) {
#pragma clang loop unroll(full)
    for (size_t i = 0; i < 8; ++i) visit(at + i);
  }
  for (; at < count; ++at) visit(at);
}

}  // namespace

void PackRows(const KeyRows& rows, const uint64_t* least, const uint64_t* most, size_t packed_words,
              uint32_t* out) {
  const size_t step = rows.is_wide ? 2 : 1;
  const uint64_t mask = rows.is_wide ? ~uint64_t{0} : ~uint32_t{0};
  const size_t columns = rows.width / step;
  const uint32_t* key = rows.words;
  for (const uint32_t* const end = out + rows.count * packed_words; out != end;
       out += packed_words) {
    uint64_t packed = 0;
    for (size_t column = 0; column < columns; ++column, key += step) {
      packed = packed * (most[column] - least[column] + 1) +
               ((ReadUnaligned<uint64_t>(key) & mask) - least[column]);
    }
    out[packed_words - 1] = static_cast<uint32_t>(packed >> 32);
    out[0] = static_cast<uint32_t>(packed);
  }
}

WordRange RangeOfWords(const uint32_t* words, size_t count, bool are_signed) {
  const Full<uint32_t> d;
  // Flipping the sign bit makes signed words order as unsigned ones do.
  const uint32_t flip = are_signed ? 0x80000000 : 0;
  auto least = hn::Set(d, words[0] ^ flip);
  auto most = least;
  const auto include = [&](hn::Vec<Full<uint32_t>> given) {
    least = hn::Min(least, hn::Xor(given, hn::Set(d, flip)));
    most = hn::Max(most, hn::Xor(given, hn::Set(d, flip)));
  };
  ForEachPosition(count / 4, [&](size_t i) { include(hn::LoadU(d, words + 4 * i)); });
  for (size_t i = count - count % 4; i < count; ++i) include(hn::Set(d, words[i]));
  const uint32_t low = hn::ReduceMin(d, least);
  return {low ^ flip, int64_t{hn::ReduceMax(d, most) - low} + 1};
}

void CountByValue(const KeyRows& rows, uint32_t least, uint32_t* counts) {
  const uint32_t* const keys = rows.words;
  ForEachPosition(rows.count, [=](size_t i) { ++counts[keys[i] - least]; });
}

void NumberByValue(const KeyRows& rows, uint32_t least, const uint32_t* numbers, uint32_t* ids) {
  const uint32_t* const keys = rows.words;
  ForEachPosition(rows.count, [=](size_t i) { ids[i] = numbers[keys[i] - least]; });
}

void FindFirsts(const uint32_t* ids, size_t id_count, uint32_t* firsts) {
  FillElements(firsts, kSkipped, sizeof *firsts, id_count);
  for (uint32_t i = 0; id_count > 0; ++i) {
    const uint32_t known = firsts[ids[i]];
    id_count -= known == kSkipped ? 1 : 0;
    firsts[ids[i]] = std::min(known, i);
  }
}

size_t TallyByHash(const KeyRows& rows, const HashTable& table, const Tally& tally) {
  const size_t width = rows.width;
  const auto tally_known = width == 1 ? TallyKnown<1> : width == 2 ? TallyKnown<2> : TallyKnown<0>;
  const uint32_t first_home = HomeOf(rows.words, width, table.slot_bits);
  size_t found = 0;
  size_t collisions_left = rows.count;
  for (size_t at = 0; at < rows.count; at = tally_known(rows, table, tally, at + 1)) {
    const uint32_t* row = rows.words + at * width;
    uint32_t slot = HomeOf(row, width, table.slot_bits);
    const auto is_taken = [&] { return table.slots[slot] != 0 || (slot == first_home && at > 0); };
    while (is_taken() && !AreEqual(table.distinct + table.slots[slot] * width, row, width)) {
      if (--collisions_left == 0) return 0;
      slot = (slot + 1) & ((1U << table.slot_bits) - 1);
    }
    if (!is_taken()) {
      if (found == table.capacity) return 0;
      for (size_t word = 0; word < width; ++word) table.distinct[found * width + word] = row[word];
      tally.firsts[found] = static_cast<uint32_t>(at);
      tally.counts[found] = 0;
      table.slots[slot] = static_cast<uint32_t>(found++);
    }
    tally.ids[at] = table.slots[slot];
    ++tally.counts[table.slots[slot]];
  }
  return found;
}

size_t TallySorted(const SortItem* items, size_t count, const Tally& tally) {
  const auto [ids, firsts, counts] = tally;
  uint32_t id = 0;
  uint32_t start = 0;
  uint32_t last = items->key;
  for (uint32_t i = 0; i < count; ++i) {
    const bool is_new = items[i].key != last;
    last = items[i].key;
    id += is_new ? 1 : 0;
    start = is_new ? i : start;
    ids[items[i].payload] = id;
    firsts[id] = items[start].payload;
    counts[id] = i + 1 - start;
  }
  return size_t{id} + 1;
}

void InvertOrder(const uint32_t* order, size_t count, uint32_t* ranks) {
  for (uint32_t i = 0; i < count; ++i) ranks[order[i]] = i;
}

}  // namespace strew
