// Leaving picks out by a mask, without a branch for each: which picks a mask keeps is often as good
// as random, so the processor could not predict it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew {

// Copies `rows`, but writes kSkipped wherever `mask` is 0. Returns whether all the other rows are
// below `limit`. `out` may be `rows`.
bool MaskRows(const uint32_t* rows, const uint8_t* mask, size_t count, uint32_t limit,
              uint32_t* out);

// Lists the positions at which `mask` is not 0, and returns how many there are. `out` must have
// room for `count` of them, and 16 more.
size_t ListKept(const uint8_t* mask, size_t count, uint32_t* out);

// A table that SendSkipsToSpares serves has this many extra rows at its end. With only one, each
// skipped pick would have to wait for the one before it.
inline constexpr size_t kSpareRows = 4;

// Copies `rows`, but replaces kSkipped by one of the spare rows, which start at `first_spare`.
// `out` must have room for three extra values.
void SendSkipsToSpares(const uint32_t* rows, size_t count, uint32_t first_spare, uint32_t* out);

}  // namespace strew
