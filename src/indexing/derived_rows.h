// Functions that turn one list of row numbers into another, so that a complicated gather or scatter
// can be run as a simple one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/indexing.h"
#include "core/walk.h"
#include "indexing/rows.h"

namespace strew {

// `to`, with kSkipped wherever `from` has it. An edge is dropped if either of its ends is skipped.
Rows SkipEitherEnd(const Rows& from, const Rows& to);

// `rows`, with kSkipped in the place of `row`.
Rows WithoutRow(const Rows& rows, uint32_t row);

// Whether the table has so many more rows than picks that a counter or a total for every row would
// cost more than the picks themselves.
bool IsSparse(const Addressing& addressing);

// Renumbers the rows of a large table, for work on a small table of only the addressed ones.
struct CompactRows {
  Rows addressed;  // The distinct row numbers, ascending.
  Rows slots;      // For each pick, the position of its row in `addressed`.
};
CompactRows Compact(const Rows& rows, size_t row_count);

// Cuts every row into `heads` equal parts, and treats each part as a row. Each pick then becomes
// `heads` picks.
Rows SplitByHeads(const Rows& rows, size_t heads);
Addressing SplitByHeads(Addressing addressing, size_t heads);

// Treats all the planes of all the batches as one long table, and repeats the picks of a batch for
// each of its planes.
Rows RowsOfEveryPlane(const Rows& rows, const Addressing& addressing);

// Broadcasts `rows`, as operand number `operand` of `walk`, to one row number for each of its
// steps.
Rows BroadcastRows(const Rows& rows, const Walk& walk, int operand);

}  // namespace strew
