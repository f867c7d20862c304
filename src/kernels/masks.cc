#include "kernels/masks.h"

#include <array>
#include <bit>

#include "core/indexing.h"
#include "kernels/lane_bits.h"

namespace strew {
namespace {

// For each value of four bits, the positions of those that are set.
alignas(16) constexpr auto kSetBits = [] {
  std::array<std::array<uint32_t, 4>, 16> table{};
  for (uint32_t bits = 0; bits < 16; ++bits) {
    for (uint32_t rest = bits, found = 0; rest != 0; rest &= rest - 1)
      table[bits][found++] = std::countr_zero(rest);
  }
  return table;
}();

}  // namespace

bool MaskRows(const uint32_t* rows, const uint8_t* mask, size_t count, uint32_t limit,
              uint32_t* out) {
  const Full<uint32_t> d;
  const Full<uint8_t> db;
  auto largest = hn::Zero(d);
  auto any_kept = hn::Zero(db);
  const auto masked = [&](size_t at, hn::Vec<Full<uint32_t>> keeps) {
    const auto row = hn::LoadU(d, rows + at);
    largest = hn::Max(largest, hn::And(row, keeps));
    return hn::Or(row, hn::Not(keeps));
  };
  size_t i = 0;
  for (; i + 16 <= count; i += 16) {
    const auto keeps = hn::VecFromMask(db, hn::Ne(hn::LoadU(db, mask + i), hn::Zero(db)));
    any_kept = hn::Or(any_kept, keeps);
    const Full<uint16_t> dh;
    const auto low = hn::BitCast(dh, hn::InterleaveLower(db, keeps, keeps));
    const auto high = hn::BitCast(dh, hn::InterleaveUpper(db, keeps, keeps));
    hn::StoreU(masked(i, hn::BitCast(d, hn::InterleaveLower(dh, low, low))), d, out + i);
    hn::StoreU(masked(i + 4, hn::BitCast(d, hn::InterleaveUpper(dh, low, low))), d, out + i + 4);
    hn::StoreU(masked(i + 8, hn::BitCast(d, hn::InterleaveLower(dh, high, high))), d, out + i + 8);
    hn::StoreU(masked(i + 12, hn::BitCast(d, hn::InterleaveUpper(dh, high, high))), d,
               out + i + 12);
  }
  bool are_below =
      hn::ReduceMax(d, largest) < limit || hn::AllTrue(db, hn::Eq(any_kept, hn::Zero(db)));
  // A vector would read past the end, where another thread may be writing.
  for (; i < count; ++i) {
    are_below &= mask[i] == 0 || rows[i] < limit;
    out[i] = mask[i] != 0 ? rows[i] : kSkipped;
  }
  return are_below;
}

size_t ListKept(const uint8_t* mask, size_t count, uint32_t* out) {
  const Full<uint32_t> d;
  const Full<uint8_t> db;
  const uint32_t* const start = out;
  auto position = hn::Zero(d);
  for (size_t i = 0; i < count; i += 16) {
    uint32_t kept = ~LaneBits(db, hn::Eq(hn::LoadU(db, mask + i), hn::Zero(db)));
    if (count - i < 16) kept &= (1U << (count - i)) - 1;
#pragma clang loop unroll(full)
    for (int shift = 0; shift < 16; shift += 4) {
      const uint32_t bits = (kept >> shift) & 15;
      hn::StoreU(hn::Add(position, hn::Load(d, kSetBits[bits].data())), d, out);
      out += std::popcount(bits);
      position = hn::Add(position, hn::Set(d, 4));
    }
  }
  return out - start;
}

void SendSkipsToSpares(const uint32_t* rows, size_t count, uint32_t first_spare, uint32_t* out) {
  const Full<uint32_t> d;
  const auto spares = Ramp(d, first_spare);
  const auto send = [&](size_t at) {
    hn::StoreU(hn::Min(hn::LoadU(d, rows + at), spares), d, out + at);
  };
  size_t i = 0;
  for (; i + 8 <= count; i += 8) {
    send(i);
    send(i + 4);
  }
  for (; i < count; i += 4) send(i);
}

}  // namespace strew
