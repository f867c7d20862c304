// Picks sorted by the row that they address.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/buffer.h"

namespace strew {

// Group g is row rows[g], and has the picks order[starts[g]] to order[starts[g + 1] - 1], in their
// own order. Rows ascend; rows without picks, and skipped picks, are left out. All hold uint32.
struct Groups {
  size_t count = 0;
  Buffer rows;
  Buffer starts;
  Buffer order;  // Empty where it would be 0, 1, 2 and so on.
};

// Takes time and memory in proportion to `count`, however large `row_count` is.
Groups GroupByRow(const uint32_t* rows, size_t count, size_t row_count);

// How often each of `row_count` rows occurs.
void CountRows(const uint32_t* rows, size_t count, uint32_t* counts, size_t row_count);
// Adds to the counts that there are.
void TallyRows(const uint32_t* rows, size_t count, uint32_t* counts);

// Turns each count into its own position, or into kSkipped where it is 0.
void NumberCountedRows(uint32_t* counts, size_t row_count);

// Each gives a row number, or kSkipped, to all `count` picks: the number of the pick's group; or
// its own row, if it is the last pick of its group.
void NumberPicksByGroup(const Groups& groups, uint32_t* out, size_t count);
void KeepLastPicks(const Groups& groups, uint32_t* out, size_t count);

}  // namespace strew
