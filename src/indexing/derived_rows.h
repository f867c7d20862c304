// Row numbers that are made from others.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/indexing.h"
#include "core/walk.h"
#include "indexing/rows.h"

namespace strew {

// `to`, less the edges that `from` skips.
Rows SkipEitherEnd(const Rows& from, const Rows& to);

// `rows`, less the picks of one row.
Rows WithoutRow(const Rows& rows, uint32_t row);

// Whether something kept for each row would outweigh the picks.
bool IsSparse(const Addressing& addressing);

// For working on a table of only the rows that are picked.
struct CompactRows {
  Rows addressed;  // Those rows, ascending.
  Rows slots;      // For each pick, the position of its row among them.
};
CompactRows Compact(const Rows& rows, size_t row_count);

// The same picks of a table in which each of a row's `heads` equal parts is a row.
Rows SplitByHeads(const Rows& rows, size_t heads);
Addressing SplitByHeads(Addressing addressing, size_t heads);

// The picks of every plane of every batch, in a table that has all their rows end to end.
Rows RowsOfEveryPlane(const Rows& rows, const Addressing& addressing);

// `rows` at each step that `operand` takes along `walk`.
Rows BroadcastRows(const Rows& rows, const Walk& walk, int operand);

}  // namespace strew
