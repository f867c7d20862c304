#include "kernels/fetch.h"

#include <iterator>

namespace strew {
namespace {

constexpr size_t kLineBytes = 64;

// Touches `kLines` cache lines of each row. `last` is the offset of the last byte touched.
template <size_t kLines>
void PrefetchLines(const uint8_t* table, const uint32_t* rows, size_t count, size_t row_bytes,
                   size_t last) {
  for (const uint32_t* const end = rows + count; rows != end; ++rows) {
    const volatile uint8_t* row = table + *rows * row_bytes;
#pragma clang loop unroll(full)
    for (size_t line = 0; line + 1 < kLines; ++line) static_cast<void>(row[line * kLineBytes]);
    static_cast<void>(row[last]);
  }
}

constexpr decltype(&PrefetchLines<1>) kFetchers[] = {
    PrefetchLines<1>, PrefetchLines<2>, PrefetchLines<3>, PrefetchLines<4>, PrefetchLines<5>};

}  // namespace

void PrefetchSpan(const uint8_t* first, size_t bytes) {
  const volatile uint8_t* at = first;
  for (; bytes >= 4 * kLineBytes; bytes -= 4 * kLineBytes, at += 4 * kLineBytes) {
#pragma clang loop unroll(full)
    for (size_t line = 0; line < 4; ++line) static_cast<void>(at[line * kLineBytes]);
  }
}

void PrefetchRows(const uint8_t* table, const uint32_t* rows, size_t count, size_t row_bytes) {
  // A row that starts in the middle of a cache line may span one more line than its length
  // suggests.
  const bool is_aligned = row_bytes % kLineBytes == 0 || kLineBytes % row_bytes == 0;
  size_t left = (row_bytes - 1) / kLineBytes + (is_aligned ? 1 : 2);
  for (size_t at = 0; left > 0;) {
    const size_t lines = left <= std::size(kFetchers) ? left : 4;
    const size_t last = std::min((lines - 1) * kLineBytes, row_bytes - 1 - at);
    kFetchers[lines - 1](table + at, rows, count, row_bytes, last);
    at += lines * kLineBytes;
    left -= lines;
  }
}

}  // namespace strew
