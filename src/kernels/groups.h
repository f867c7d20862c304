// Sorting picks by the row that they address, so that each row's picks can be handled together.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/buffer.h"

namespace strew {

// A group is all the picks of one row. Group g belongs to row rows[g], and its picks are
// order[starts[g]] to order[starts[g + 1] - 1], in their original order. The rows ascend. Rows
// without picks, and skipped picks, are left out. All three buffers hold uint32.
struct Groups {
  size_t count = 0;
  Buffer rows;
  Buffer starts;
  Buffer order;  // Empty if the picks were already sorted.
};

// Takes time and memory in proportion to `count`, however large `row_count` is.
Groups GroupByRow(const uint32_t* rows, size_t count, size_t row_count);

// Reorders each few thousand groups by their lengths. A loop over a short group then runs as many
// times as the one before, so the processor predicts where it ends.
Groups OrderByLength(const Groups& groups);

// Groups of edges, and the other end of each edge in the order of the groups. `sources` is empty if
// the edges are in that order already.
struct EdgeGroups {
  Groups groups;
  Buffer sources;
};

// Sets each of the `row_count` counts to the number of picks of that row.
void CountRows(const uint32_t* rows, size_t count, uint32_t* counts, size_t row_count);
// The same, but adds to the existing counts.
void TallyRows(const uint32_t* rows, size_t count, uint32_t* counts);

// Replaces each non-zero count by its row number, and each zero by kSkipped.
void NumberCountedRows(uint32_t* counts, size_t row_count);

// Both write an entry for each of the `count` picks. The first writes the number of the pick's
// group. The second writes the pick's row if it is the last pick of its group. Any other pick gets
// kSkipped.
void NumberPicksByGroup(const Groups& groups, uint32_t* out, size_t count);
void KeepLastPicks(const Groups& groups, uint32_t* out, size_t count);

}  // namespace strew
