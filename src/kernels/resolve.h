// Resolving indices: checking coordinates of any integer dtype against their axes, applying
// `bounds`, and combining each pick's coordinates into one row number.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/indexing.h"

namespace strew {

struct IndexSummary {
  bool in_range = true;    // Every coordinate was in [0, size), so `bounds` played no part.
  bool has_skips = false;  // Some coordinate was still outside after `bounds` was applied.
  uint32_t largest = 0;    // The largest coordinate on the first axis. Valid only if `in_range`.
};

// Checks 32-bit indices, signed or not, against a single axis of `size`, and writes nothing.
IndexSummary ScanIndices(const uint32_t* indices, size_t count, uint32_t size);

// Writes the row numbers of the picks [begin, end). A pick that is still out of range after
// `bounds` gets kSkipped.
IndexSummary ResolveIndices(const uint8_t* indices, DType dtype, const Addressing& addressing,
                            Bounds bounds, size_t begin, size_t end, uint32_t* rows);
// The same, but `run` points at the coordinates of pick `begin` instead of pick 0.
IndexSummary ResolveRun(const uint8_t* run, DType dtype, const Addressing& addressing,
                        Bounds bounds, size_t begin, size_t end, uint32_t* rows);

// Copies `to`, but writes kSkipped wherever `from` has kSkipped.
void MergeSkips(const uint32_t* from, const uint32_t* to, size_t count, uint32_t* out);

// Copies `rows`, but writes kSkipped wherever the row number is `row`.
void SkipRow(const uint32_t* rows, uint32_t row, size_t count, uint32_t* out);

// Renumbers picks for a table whose rows are each cut into `parts` rows: r becomes the `parts`
// numbers from r * parts on. `out` must have room for 3 extra values.
void SplitRows(const uint32_t* rows, size_t count, size_t parts, uint32_t* out);

}  // namespace strew
