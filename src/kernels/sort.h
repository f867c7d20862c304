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

// SortRows for rows of a single key, where only the items at `ranks`, which ascend, are wanted. The
// other items, and all the keys, are left undefined. It takes time in proportion to the rows.
void SortRanks(const KeyRows& rows, std::span<const uint32_t> ranks, SortItem* items,
               SortItem* spare);

void TakePayloads(const SortItem* items, size_t count, uint32_t* out);

}  // namespace strew
