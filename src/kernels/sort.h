// The stable sort that every ordering op uses. It sorts the unsigned keys of kernels/keys.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace strew {

struct alignas(8) SortItem {
  uint32_t payload;
  uint32_t key;
};

// Rows of keys, which are compared lexicographically.
struct KeyRows {
  const uint32_t* words;
  size_t count;
  size_t width;  // The length of a row, in 32-bit words.
  bool is_wide;  // Whether a key has two words.
};

// Sorts the rows. Afterwards the payloads of `items` are the row numbers in sorted order, and two
// neighbouring items have the same key exactly if their rows are equal. `spare` is scratch space
// for as many items.
//
// Rows of one word may themselves be stored in `spare`, and may be given `payloads` to carry
// instead of their numbers. `may_split` lets the sort use threads, so it must be false within a
// parallel task.
void SortRows(const KeyRows& rows, SortItem* items, SortItem* spare, bool may_split,
              const uint32_t* payloads = nullptr);

// The second half of a counting sort, for rows of a single key. Row i becomes an item with the
// payload `first_payload + i`, at `out[next[buckets[i]]++]`. A wide key gives its high word.
void DealItems(const KeyRows& rows, const uint32_t* buckets, uint32_t first_payload, uint32_t* next,
               SortItem* out);

// Sorts `rows.count` items from DealItems, but only as far as to put those at `ranks`, which
// ascend, in their places. The other items, and all the keys, are left undefined. For wide keys,
// the payloads are positions in `rows.words`. It takes time in proportion to the items.
void SortRanks(const KeyRows& rows, std::span<const uint32_t> ranks, SortItem* items,
               SortItem* spare);

void TakePayloads(const SortItem* items, size_t count, uint32_t* out);

}  // namespace strew
