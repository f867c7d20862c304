// Wasm has no prefetch instruction. A loop that only loads one byte of each cache line keeps far
// more misses in flight than one that also computes, which can then run from the cache.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace strew {

// Whether rows of a table of this size are likely to be out of the nearer caches.
constexpr bool IsFar(size_t table_bytes) { return table_bytes > size_t{4} << 20; }

// How many rows to fetch at once, so that they stay in the second-level cache until they are used.
constexpr size_t RowsToFetch(size_t row_bytes) {
  return std::clamp<size_t>((size_t{128} << 10) / row_bytes, 1, 256);
}

// Brings rows of a table into the cache. None of `rows` is kSkipped.
void FetchRows(const uint8_t* table, const uint32_t* rows, size_t count, size_t row_bytes);

}  // namespace strew
