// Software prefetching. Wasm has no prefetch instruction, so these functions load one byte from
// each cache line instead. A loop that does nothing else keeps far more cache misses in flight than
// a loop that also computes, and the computing loop then finds its data in cache.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/tuning.h"

namespace strew {

// Whether a table of this size is too large to stay in the processor's nearer caches.
constexpr bool ExceedsCache(size_t table_bytes) { return table_bytes > tuning::kFarTableBytes; }

// How many rows to prefetch at a time, so that they are all still in cache when they are used.
constexpr size_t RowsToPrefetch(size_t row_bytes) {
  return std::clamp<size_t>(tuning::kFetchedBytes / row_bytes, 1, tuning::kMostRowsToFetch);
}

// Whether it pays to prefetch all of a span that is about to be read at `picks` places.
constexpr bool IsWorthPrefetching(size_t span_bytes, size_t picks) {
  return span_bytes >= tuning::kLeastSpanBytesToFetch && span_bytes <= tuning::kFetchedBytes &&
         span_bytes / 64 <= picks;
}
void PrefetchSpan(const uint8_t* first, size_t bytes);

// Prefetches the listed rows of a table. None of `rows` may be kSkipped.
void PrefetchRows(const uint8_t* table, const uint32_t* rows, size_t count, size_t row_bytes);

}  // namespace strew
