#include "kernels/positions.h"

#include <bit>

#include "kernels/lane_bits.h"

namespace strew {
namespace {

// Packs the next 32 flags into the bits of a word, or only `left` flags if fewer remain.
HWY_INLINE uint32_t BitsOf(const uint8_t* flags, size_t left) {
  const Full<uint8_t> d;
  const auto clear = [&](size_t at) {
    return LaneBits(d, hn::Eq(hn::LoadU(d, flags + at), hn::Zero(d)));
  };
  const uint32_t bits = ~(clear(0) | clear(16) << 16);
  return left < 32 ? bits & ((1U << left) - 1) : bits;
}

}  // namespace

size_t CountFlags(const uint8_t* flags, size_t count) {
  size_t found = 0;
  for (size_t i = 0; i < count; i += 32) found += std::popcount(BitsOf(flags + i, count - i));
  return found;
}

void ListFlags(const uint8_t* flags, const Shape& shape, uint32_t* out) {
  const size_t count = shape.Count();
  const int last = shape.rank() - 1;
  const auto width = static_cast<size_t>(shape[last]);
  // The leading coordinates need divisions, so they are computed only for the first set flag of
  // each row.
  uint32_t leading[kMaxRank] = {};
  size_t row_start = 0;
  for (size_t i = 0; i < count; i += 32) {
    for (uint32_t bits = BitsOf(flags + i, count - i); bits != 0; bits &= bits - 1) {
      const size_t at = i + std::countr_zero(bits);
      if (at - row_start >= width) {
        size_t row = at / width;
        row_start = row * width;
        for (int axis = last - 1; axis >= 0; row /= static_cast<size_t>(shape[axis--])) {
          leading[axis] = static_cast<uint32_t>(row % static_cast<size_t>(shape[axis]));
        }
      }
      for (const uint32_t* coordinate = leading; coordinate != leading + last;)
        *out++ = *coordinate++;
      *out++ = static_cast<uint32_t>(at - row_start);
    }
  }
}

void RepeatPositions(const uint32_t* counts, size_t count, uint32_t* out) {
  const Full<uint32_t> d;
  for (uint32_t position = 0; position < count; ++position) {
    uint32_t* const end = out + counts[position];
    do {
      hn::StoreU(hn::Set(d, position), d, out);
      out += 4;
    } while (out < end);
    out = end;
  }
}

}  // namespace strew
