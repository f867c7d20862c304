// Rows of up to 16 bytes are moved as whole vectors. What a store writes past the end of its row is
// overwritten by the next row, and the last few rows are copied exactly.
#include "kernels/columns.h"

#include "kernels/row_copier.h"

namespace strew {
namespace {

constexpr Full<uint8_t> kBytes;
constexpr Full<uint32_t> kWords;

HWY_NOINLINE void CopyExactly(uint8_t* out, size_t out_stride, const uint8_t* source,
                              size_t source_stride, size_t bytes, size_t count) {
  WithCopier(bytes, [&](auto copy) {
    for (; count > 0; --count, out += out_stride, source += source_stride) copy(out, source, bytes);
  });
}

// Calls `four_rows` for each whole group of four among `rows`, and returns how many rows those are.
template <class FourRows>
HWY_INLINE size_t InFours(size_t rows, const FourRows& four_rows) {
  for (size_t left = rows / 4; left > 0; --left) four_rows();
  return rows & ~size_t{3};
}

// Interleaves the lanes of one vector from each side.
template <class T>
HWY_INLINE void Zip(uint8_t*& out, const uint8_t*& left, const uint8_t*& right) {
  const Full<T> d;
  const auto a = hn::BitCast(d, hn::LoadU(kBytes, left));
  const auto b = hn::BitCast(d, hn::LoadU(kBytes, right));
  hn::StoreU(hn::BitCast(kBytes, hn::InterleaveLower(d, a, b)), kBytes, out);
  hn::StoreU(hn::BitCast(kBytes, hn::InterleaveUpper(d, a, b)), kBytes, out + 16);
  left += 16;
  right += 16;
  out += 32;
}

// Joins four rows of `kWide` words with four of a single word, which goes to column `kColumn`. This
// writes the vector that starts at word `kFirst` of the result, and then the later ones.
template <size_t kWide, size_t kColumn, size_t kFirst = 0>
HWY_INLINE void InsertColumn(uint8_t* out, const uint8_t* wide, const uint8_t* single) {
  constexpr size_t kWidth = kWide + 1;
  if constexpr (kFirst < 4 * kWidth) {
    // How many words of the result before `word` come from the wide side.
    constexpr auto kTaken = [](size_t word) { return word - (word + kWide - kColumn) / kWidth; };
    constexpr size_t kStart = kTaken(kFirst);
    auto words = hn::Per4LaneBlockShuffle<kTaken(kFirst + 3) - kStart, kTaken(kFirst + 2) - kStart,
                                          kTaken(kFirst + 1) - kStart, 0>(
        hn::BitCast(kWords, hn::LoadU(kBytes, wide + 4 * kStart)));
#pragma clang loop unroll(full)
    for (size_t lane = 0; lane < 4; ++lane) {
      const size_t word = kFirst + lane;
      if (word % kWidth == kColumn)
        words = hn::InsertLane(words, lane, ReadUnaligned<uint32_t>(single + word / kWidth * 4));
    }
    hn::StoreU(hn::BitCast(kBytes, words), kBytes, out + 4 * kFirst);
    InsertColumn<kWide, kColumn, kFirst + 4>(out, wide, single);
  }
}

// Does that for the whole groups of four among `rows`, and advances the three pointers past them.
template <size_t kWide, size_t kColumn>
HWY_INLINE size_t InsertColumns(uint8_t*& out, const uint8_t*& wide, const uint8_t*& single,
                                size_t rows) {
  return InFours(rows, [&]() __attribute__((always_inline)) {
    InsertColumn<kWide, kColumn>(out, wide, single);
    out += 16 * (kWide + 1);
    wide += 16 * kWide;
    single += 16;
  });
}

}  // namespace

void CopyColumns(uint8_t* out, const uint8_t* source, size_t stride, size_t bytes, size_t count) {
  if (bytes == 4 && stride == 8) {
    count -= InFours(count, [&]() __attribute__((always_inline)) {
      const auto low = hn::BitCast(kWords, hn::LoadU(kBytes, source));
      const auto high = hn::BitCast(kWords, hn::LoadU(kBytes, source + 16));
      hn::StoreU(hn::BitCast(kBytes, hn::ConcatEven(kWords, high, low)), kBytes, out);
      source += 32;
      out += 16;
    });
  } else if (bytes == 4) {
    count -= InFours(count, [&]() __attribute__((always_inline)) {
      auto lanes = hn::Set(kWords, ReadUnaligned<uint32_t>(source));
#pragma clang loop unroll(full)
      for (size_t i = 1; i < 4; ++i)
        lanes = hn::InsertLane(lanes, i, ReadUnaligned<uint32_t>(source + i * stride));
      hn::StoreU(hn::BitCast(kBytes, lanes), kBytes, out);
      source += 4 * stride;
      out += 16;
    });
  } else if (bytes <= 16) {
    count -= InFours(RowsWithRoom(count, bytes), [&]() __attribute__((always_inline)) {
#pragma clang loop unroll(full)
      for (size_t i = 0; i < 4; ++i, out += bytes, source += stride) CopyFixed<16>(out, source);
    });
  }
  CopyExactly(out, bytes, source, stride, bytes, count);
}

void CopySideBySide(uint8_t* out, const uint8_t* left, size_t left_bytes, const uint8_t* right,
                    size_t right_bytes, size_t count) {
  const size_t bytes = left_bytes + right_bytes;
  if (left_bytes == 4 && right_bytes == 4) {
    count -=
        InFours(count, [&]() __attribute__((always_inline)) { Zip<uint32_t>(out, left, right); });
  } else if (left_bytes == 8 && right_bytes == 8) {
    count -= InFours(count, [&]() __attribute__((always_inline)) {
      Zip<uint64_t>(out, left, right);
      Zip<uint64_t>(out, left, right);
    });
  } else if (left_bytes == 8 && right_bytes == 4) {
    count -= InsertColumns<2, 2>(out, left, right, count);
  } else if (left_bytes == 4 && right_bytes == 8) {
    count -= InsertColumns<2, 0>(out, right, left, count);
  } else if (left_bytes == 12 && right_bytes == 4) {
    count -= InsertColumns<3, 3>(out, left, right, count);
  } else if (left_bytes <= 32 && right_bytes <= 16) {
    count -= InFours(RowsWithRoom(count, bytes), [&]() __attribute__((always_inline)) {
#pragma clang loop unroll(full)
      for (size_t i = 0; i < 4; ++i, out += bytes, left += left_bytes, right += right_bytes) {
        CopyFixed<16>(out, left);
        if (left_bytes > 16) CopyFixed<16>(out + 16, left + 16);
        CopyFixed<16>(out + left_bytes, right);
      }
    });
  }
  CopyExactly(out, bytes, left, left_bytes, left_bytes, count);
  CopyExactly(out + left_bytes, bytes, right, right_bytes, right_bytes, count);
}

}  // namespace strew
