// Kernels that move bytes, and so serve every dtype.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew {

void CopyBytes(void* out, const void* source, size_t bytes);

// Repeats the low `size` bytes of `value`.
void FillElements(void* out, uint64_t value, size_t size, size_t count);

// 0, 1, 2 and so on.
void FillPositions(uint32_t* out, size_t count);

// For each of `planes` tables: out[e] = source[from[e]], or `fill` where that is kSkipped.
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
void PickRows(const RowPick& pick);

// Strides are in bytes; a negative one is stored modulo size_t.
struct CopyAxis {
  size_t count;
  size_t source_stride;
  size_t out_stride;
};
void CopyPlane(uint8_t* out, const uint8_t* source, CopyAxis rows, CopyAxis columns,
               size_t item_bytes);

}  // namespace strew
