// Reading codes that have a scale and a zero point for each block of them, as model files store
// their 4-bit tables. A code stands for the float32 value `(code - zero) * scale`.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/coded_rows.h"

namespace strew {

// The codes have the shape [planes, length, inner], and a block is `block` neighbours along the
// middle axis. So the scales and the zero points have the shape [planes, blocks, inner].
struct BlockCodes {
  const uint8_t* codes = nullptr;
  DType dtype = DType::kUint8;
  bool is_packed = false;  // As for UnpackNibbles. The codes are signed if `dtype` is.
  size_t length = 1;
  size_t inner = 1;
  size_t block = 1;
  size_t plane_stride = 0;  // The blocks in a plane, or 0 if all planes share their scales.
  RowValues scales{&kNoScale};
  RowValues zeros{&kNoBias};
};

// Widens `count` 4-bit codes to a byte each, from number `first` on. Two codes share a byte of
// `packed`, and the earlier is in its low half.
void UnpackNibbles(const uint8_t* packed, size_t first, size_t count, bool is_signed, uint8_t* out);

// The values of `count` consecutive codes, from number `first` on.
void DecodeBlocks(const BlockCodes& table, size_t first, size_t count, float* out);

}  // namespace strew
