// The stable sort behind every op that orders.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew {

struct alignas(8) SortItem {
  uint32_t payload;
  uint32_t key;
};

// Rows of keys, which compare by their first key, then by their second, and so on.
struct KeyRows {
  const uint32_t* words;
  size_t count;
  size_t width;  // In words.
  bool is_wide;  // Whether a key has two words.
};

// Gives `items` the rows' numbers as payloads, in the order of the rows. Neighbours then have the
// same key just where their rows are equal. Rows of one word may lie in `spare`, and may have other
// `payloads`. Only a caller that is not itself a task `may_split` the work among threads.
void SortRows(const KeyRows& rows, SortItem* items, SortItem* spare, bool may_split,
              const uint32_t* payloads = nullptr);

void TakePayloads(const SortItem* items, size_t count, uint32_t* out);

}  // namespace strew
