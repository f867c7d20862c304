// Every step here reads or writes at a place that a key names, which wasm's vectors cannot do.
#include "kernels/distinct.h"

#include "kernels/simd.h"

namespace strew {
namespace {

// Of rows of `kWidth` words, or of any width if that is 0.
template <size_t kWidth>
size_t Hash(const KeyRows& rows, HashTable table, Tally tally) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const size_t width = kWidth > 0 ? kWidth : rows.width;
  const uint32_t mask = (1U << table.slot_bits) - 1;
  const int shift = 64 - table.slot_bits;
  const uint32_t* row = rows.words;
  size_t found = 0;
  size_t collisions_left = rows.count;
  for (size_t i = 0, count = rows.count; i < count; ++i, row += width) {
    uint64_t hash = 0;
    for (size_t word = 0; word < width; ++word)
      hash = (hash ^ hash >> 32 ^ row[word]) * kGoldenRatio;
    for (auto slot = static_cast<uint32_t>(hash >> shift);; slot = (slot + 1) & mask) {
      if (HWY_UNLIKELY(table.slots[slot] == 0)) {
        if (found == table.capacity) return 0;
        for (size_t word = 0; word < width; ++word)
          table.distinct[found * width + word] = row[word];
        tally.firsts[found] = static_cast<uint32_t>(i);
        tally.counts[found] = 0;
        table.slots[slot] = static_cast<uint32_t>(++found);
      }
      const uint32_t id = table.slots[slot] - 1;
      uint32_t changes = 0;
      for (size_t word = 0; word < width; ++word) {
        changes |= table.distinct[id * width + word] ^ row[word];
      }
      if (HWY_LIKELY(changes == 0)) {
        tally.ids[i] = id;
        ++tally.counts[id];
        break;
      }
      if (--collisions_left == 0) return 0;
    }
  }
  return found;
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
  // Backwards, so that the first row is the last one written.
  for (size_t i = rows.count; i-- > 0;) {
    const uint32_t id = ids[i] = keys[i] - least;
    firsts[id] = static_cast<uint32_t>(i);
    ++counts[id];
  }
}

size_t TallyByHash(const KeyRows& rows, const HashTable& table, const Tally& tally) {
  return (rows.width == 1 ? Hash<1> : Hash<0>)(rows, table, tally);
}

size_t TallySorted(const SortItem* items, size_t count, const Tally& tally) {
  const auto [ids, firsts, counts] = tally;
  uint32_t id = 0;
  uint32_t start = 0;
  for (uint32_t i = 0; i < count; ++i) {
    const bool is_new = items[i].key != items[start].key;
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
