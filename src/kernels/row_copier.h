// Row copies that are specialised by length. Wasm's `memory.copy` calls into the engine, and for a
// short row that call costs more than the copy.
#pragma once

#include <algorithm>

#include "core/tuning.h"
#include "kernels/simd.h"

namespace strew {

template <size_t kBytes>
HWY_INLINE void CopyFixed(uint8_t* out, const uint8_t* source) {
  if constexpr (kBytes < 16) {
    std::memcpy(out, source, kBytes);
  } else {
    const Full<uint8_t> d;
#pragma clang loop unroll(full)
    for (size_t i = 0; i < kBytes; i += 16) hn::StoreU(hn::LoadU(d, source + i), d, out + i);
  }
}

// How many of `count` dense rows are followed by at least a vector's worth of the others. Those can
// be stored as whole vectors, in order, without a write past the last row.
HWY_INLINE size_t RowsWithRoom(size_t count, size_t row_bytes) {
  return count - std::min(count, (15 + row_bytes) / row_bytes);
}

template <size_t kLength>
struct ExactCopier {
  static constexpr size_t kBytes = kLength;
  HWY_INLINE void operator()(uint8_t* out, const uint8_t* source, size_t /*bytes*/) const {
    CopyFixed<kLength>(out, source);
  }
};

// Copies from kPiece to 2 * kPiece bytes, as one piece from each end of the row. The two may
// overlap.
template <size_t kPiece>
struct EndsCopier {
  static constexpr size_t kBytes = 0;
  HWY_INLINE void operator()(uint8_t* out, const uint8_t* source, size_t bytes) const {
    CopyFixed<kPiece>(out, source);
    CopyFixed<kPiece>(out + bytes - kPiece, source + bytes - kPiece);
  }
};

// Copies more than 64 bytes.
struct LongCopier {
  static constexpr size_t kBytes = 0;

  HWY_INLINE void operator()(uint8_t* out, const uint8_t* source, size_t bytes) const {
    if (bytes >= tuning::kLeastBytesForEngineCopy) {
      std::memcpy(out, source, bytes);
      return;
    }
    const size_t last = bytes - 64;
    for (size_t i = 0; i < last; i += 64) CopyFixed<64>(out + i, source + i);
    CopyFixed<64>(out + last, source + last);
  }
};

// Calls `visit` with the copier for rows of `bytes`, which is not 0.
template <class Visit>
HWY_INLINE void WithCopier(size_t bytes, const Visit& visit) {
  if (bytes > 64) return visit(LongCopier{});
  if (bytes > 32) return visit(EndsCopier<32>{});
  if (bytes >= 16) return visit(EndsCopier<16>{});
  if (bytes > 8) return visit(EndsCopier<8>{});
  if (bytes == 8) return visit(ExactCopier<8>{});
  if (bytes > 4) return visit(EndsCopier<4>{});
  if (bytes == 4) return visit(ExactCopier<4>{});
  if (bytes > 1) return visit(EndsCopier<2>{});
  return visit(ExactCopier<1>{});
}

}  // namespace strew
