// The kernels of `unique`. There are three ways to find equal rows of keys: a table indexed by the
// key itself, a hash table, and a pass over rows that are already sorted.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/sort.h"

namespace strew {

// The result of all three. `ids` has an entry for each row, and equal rows get the same id. For
// each id, `firsts` has the first row with that id, and `counts` the number of such rows.
struct Tally {
  uint32_t* ids;
  uint32_t* firsts;
  uint32_t* counts;
};

// Packs each row of keys into a single key of `packed_words` words. The key is a mixed-radix
// number, with a digit for each column: the value minus that column's `least`. `out` may be the
// rows' own storage.
void PackRows(const KeyRows& rows, const uint64_t* least, const uint64_t* most, size_t packed_words,
              uint32_t* out);

// For rows of one word. A row's id is its key minus `least`. The counts must start at 0.
void TallyByValue(const KeyRows& rows, uint32_t least, const Tally& tally);

struct HashTable {
  uint32_t* slots;  // The id in each slot. They must start at 0.
  int slot_bits;
  uint32_t* distinct;  // Receives a copy of the row that each id stands for.
  size_t capacity;
};

// Numbers the distinct rows in order of first appearance, and returns how many there are. It gives
// up and returns 0 if they exceed the table's capacity, or if there are too many collisions.
size_t TallyByHash(const KeyRows& rows, const HashTable& table, const Tally& tally);

// Numbers the distinct rows in ascending order, and returns how many there are.
size_t TallySorted(const SortItem* items, size_t count, const Tally& tally);

// ranks[order[i]] = i.
void InvertOrder(const uint32_t* order, size_t count, uint32_t* ranks);

}  // namespace strew
