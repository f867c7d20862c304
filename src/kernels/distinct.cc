// These loops are scalar because every step reads or writes at an address that depends on a key.
// Wasm's vectors have no gather or scatter instructions.
#include "kernels/distinct.h"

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

void TallyByValue(const KeyRows& rows, uint32_t least, const Tally& tally) {
  const uint32_t* keys = rows.words;
  const auto [ids, firsts, counts] = tally;
  // Going backwards leaves the earliest row of each id in `firsts`.
  for (size_t i = rows.count; i-- > 0;) {
    const uint32_t id = ids[i] = keys[i] - least;
    firsts[id] = static_cast<uint32_t>(i);
    ++counts[id];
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
