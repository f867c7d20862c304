// Kernels that copy, fill and gather. They only move bytes, so each serves every dtype.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew {

void CopyBytes(void* out, const void* source, size_t bytes);

// Writes the low `size` bytes of `value`, `count` times.
void FillElements(void* out, uint64_t value, size_t size, size_t count);

// Writes 0, 1, 2 and so on.
void FillPositions(uint32_t* out, size_t count);

// A gather of rows: out[e] = source[from[e]], or `fill` where from[e] is kSkipped. It is repeated
// for `planes` tables, which lie `plane_bytes` apart and share the row numbers.
struct RowPick {
  uint8_t* out;
  const uint8_t* source;
  const uint32_t* from;
  size_t count;
  size_t row_bytes;
  bool has_skips = false;
  size_t planes = 1;
  size_t plane_bytes = 0;
  uint64_t fill = 0;  // One element, in the low `fill_size` bytes.
  size_t fill_size = 1;
};
void PickRows(RowPick pick);

// One axis of a strided two-dimensional copy. Strides are in bytes, and a negative stride is stored
// modulo the range of size_t.
struct CopyAxis {
  size_t count;
  size_t source_stride;
  size_t out_stride;
};
void CopyPlane(uint8_t* out, const uint8_t* source, CopyAxis rows, CopyAxis columns,
               size_t item_bytes);

}  // namespace strew
