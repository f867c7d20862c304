// Three ways to find equal rows of keys: by their value, by their hash, and once they are sorted.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/sort.h"

namespace strew {

// Equal rows have one id. For each id there is the first such row, and how many there are.
struct Tally {
  uint32_t* ids;
  uint32_t* firsts;
  uint32_t* counts;
};

// Rewrites each row, in place, as one key of `packed_words`: a number whose digits are how far each
// key is above the `least` of its column.
void PackRows(const KeyRows& rows, const uint64_t* least, const uint64_t* most, size_t packed_words,
              uint32_t* out);

// For rows of one word, whose id is how far it is above `least`. The counts must be 0.
void TallyByValue(const KeyRows& rows, uint32_t least, const Tally& tally);

struct HashTable {
  uint32_t* slots;  // All 0.
  int slot_bits;
  uint32_t* distinct;  // Gets the row of each id.
  size_t capacity;
};

// Ids go by first appearance. Returns how many there are; or 0, if there are more than the
// table holds, or too many rows collide.
size_t TallyByHash(const KeyRows& rows, const HashTable& table, const Tally& tally);

// Ids ascend with the rows. Returns how many there are.
size_t TallySorted(const SortItem* items, size_t count, const Tally& tally);

// ranks[order[i]] = i.
void InvertOrder(const uint32_t* order, size_t count, uint32_t* ranks);

}  // namespace strew
