// The kernels of `unique`. There are three ways to find equal rows of keys: a table indexed by the
// key itself, a hash table, and a pass over rows that are already sorted.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/sort.h"

namespace strew {

// The result of the last two. `ids` has an entry for each row, and equal rows get the same id. For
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

// The least of some integers, and the number of values from that to the greatest.
struct WordRange {
  uint32_t least;
  int64_t span;
};

// There must be at least one word.
WordRange RangeOfWords(const uint32_t* words, size_t count, bool are_signed);

// These two are for rows of one word, and a table with an entry for each key from `least` on. The
// first adds 1 to each row's entry, and the second gives each row its entry as an id.
void CountByValue(const KeyRows& rows, uint32_t least, uint32_t* counts);
void NumberByValue(const KeyRows& rows, uint32_t least, const uint32_t* numbers, uint32_t* ids);

// The position at which each id below `id_count` first occurs, as all of them must. It reads no
// further than the last of those, which is seldom far if the ids repeat a lot.
void FindFirsts(const uint32_t* ids, size_t id_count, uint32_t* firsts);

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
