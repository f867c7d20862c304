// Wasm has no prefetch instruction. A loop that only loads one byte of each cache line keeps far
// more misses in flight than one that also computes, which can then run from the cache.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/tuning.h"

namespace strew {

// Whether rows of a table of this size are likely to be out of the nearer caches.
constexpr bool IsFar(size_t table_bytes) { return table_bytes > tuning::kFarTableBytes; }

constexpr size_t RowsToFetch(size_t row_bytes) {
  return std::clamp<size_t>(tuning::kFetchedBytes / row_bytes, 1, tuning::kMostRowsToFetch);
}

// Whether a span that is about to be read at `picks` places should be fetched whole.
constexpr bool IsWorthFetching(size_t span_bytes, size_t picks) {
  return span_bytes >= tuning::kLeastSpanBytesToFetch && span_bytes <= tuning::kFetchedBytes &&
         span_bytes / 64 <= picks;
}
void FetchSpan(const uint8_t* first, size_t bytes);

// Brings rows of a table into the cache. None of `rows` is kSkipped.
void FetchRows(const uint8_t* table, const uint32_t* rows, size_t count, size_t row_bytes);

}  // namespace strew
