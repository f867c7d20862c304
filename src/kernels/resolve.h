// Index checking: coordinates of any integer dtype to flat row numbers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/indexing.h"

namespace strew {

struct IndexSummary {
  bool in_range = true;    // Every coordinate was in [0, size), so `bounds` played no part.
  bool has_skips = false;  // Some coordinate was still outside after `bounds` was applied.
  uint32_t largest = 0;    // The largest first coordinate, if in range.
};

// For 32-bit indices, signed or not, into one axis of `size`.
IndexSummary ScanIndices(const uint32_t* indices, size_t count, uint32_t size);

// Writes the rows of picks [begin, end), with kSkipped where `bounds` leaves one out of range.
IndexSummary ResolveIndices(const uint8_t* indices, DType dtype, const Addressing& addressing,
                            Bounds bounds, size_t begin, size_t end, uint32_t* rows);
// Likewise, where `run` points at the coordinates of pick `begin`.
IndexSummary ResolveRun(const uint8_t* run, DType dtype, const Addressing& addressing,
                        Bounds bounds, size_t begin, size_t end, uint32_t* rows);

// `to`, with kSkipped wherever `from` has it.
void MergeSkips(const uint32_t* from, const uint32_t* to, size_t count, uint32_t* out);

// `rows`, with kSkipped in the place of `row`.
void SkipRow(const uint32_t* rows, uint32_t row, size_t count, uint32_t* out);

// For each row, the numbers of its `parts` in a table of those. `out` has room for 3 more.
void SplitRows(const uint32_t* rows, size_t count, size_t parts, uint32_t* out);

}  // namespace strew
