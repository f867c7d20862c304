#include "kernels/block_codes.h"

#include <algorithm>

#include "core/buffer.h"
#include "kernels/cast.h"
#include "kernels/simd.h"

namespace strew {
namespace {

// Codes are widened into arrays on the stack, this many at a time.
constexpr size_t kCodesAtOnce = 512;
constexpr size_t kStagedFloats = kCodesAtOnce + kReadSlack / sizeof(float);

void WidenCodes(const BlockCodes& table, size_t first, size_t count, float* out) {
  alignas(16) uint8_t unpacked[kCodesAtOnce + kReadSlack];
  if (table.is_packed)
    UnpackNibbles(table.codes, first, count, IsSignedInteger(table.dtype), unpacked);
  const uint8_t* codes = table.is_packed ? unpacked : table.codes + first * SizeOf(table.dtype);
  CastElements(codes, table.dtype, out, DType::kFloat32, count);
}

void ScaleBlock(const float* codes, float zero, float scale, size_t count, float* out) {
  const Full<float> d;
  for (size_t at = 0; at < count; at += kLanes<float>) {
    const auto centred = hn::Sub(hn::LoadU(d, codes + at), hn::Set(d, zero));
    StoreUpTo(hn::Mul(centred, hn::Set(d, scale)), d, out + at, count - at);
  }
}

void ScaleEach(const float* codes, const float* zeros, const float* scales, size_t count,
               float* out) {
  const Full<float> d;
  for (size_t at = 0; at < count; at += kLanes<float>) {
    const auto centred = hn::Sub(hn::LoadU(d, codes + at), hn::LoadU(d, zeros + at));
    StoreUpTo(hn::Mul(centred, hn::LoadU(d, scales + at)), d, out + at, count - at);
  }
}

}  // namespace

void UnpackNibbles(const uint8_t* packed, size_t first, size_t count, bool is_signed,
                   uint8_t* out) {
  // Flipping the sign bit and then subtracting it extends the sign to the whole byte.
  const uint8_t sign = is_signed ? 8 : 0;
  packed += first / 2;
  if (first % 2 == 1 && count > 0) {
    *out++ = static_cast<uint8_t>((*packed++ >> 4 ^ sign) - sign);
    --count;
  }
  const Full<uint8_t> d;
  const auto signs = hn::Set(d, sign);
  for (size_t at = 0; at < count; at += kLanes<uint8_t>) {
    const auto pairs = hn::LoadU(d, packed + at / 2);
    const auto codes =
        hn::InterleaveLower(d, hn::And(pairs, hn::Set(d, 15)), hn::ShiftRight<4>(pairs));
    StoreUpTo(hn::Sub(hn::Xor(codes, signs), signs), d, out + at, count - at);
  }
}

void DecodeBlocks(const BlockCodes& table, size_t first, size_t count, float* out) {
  alignas(16) float codes[kStagedFloats];
  alignas(16) float scales[kStagedFloats];
  alignas(16) float zeros[kStagedFloats];
  // If `inner` is 1, the codes of a block are neighbours in memory. Otherwise neighbours belong to
  // different blocks, whose scales are neighbours too.
  const bool shares_scales = table.inner == 1;
  for (const size_t end = first + count; first < end;) {
    const size_t column = first % table.inner;
    const size_t position = first / table.inner % table.length;
    const size_t plane = first / table.inner / table.length;
    const size_t left_in_line = shares_scales ? table.length - position : table.inner - column;
    const size_t taken = std::min({left_in_line, end - first, kCodesAtOnce});
    const size_t skipped = position % table.block;
    const size_t blocks = shares_scales ? (skipped + taken - 1) / table.block + 1 : taken;
    const size_t first_block =
        (plane * table.plane_stride + position / table.block) * table.inner + column;
    WidenCodes(table, first, taken, codes);
    ReadRowValues(table.scales, nullptr, first_block, blocks, scales);
    ReadRowValues(table.zeros, nullptr, first_block, blocks, zeros);
    if (blocks == taken) {
      ScaleEach(codes, zeros, scales, taken, out);
    } else {
      for (size_t block = 0, at = 0; block < blocks; ++block) {
        const size_t stop = std::min((block + 1) * table.block - skipped, taken);
        ScaleBlock(codes + at, zeros[block], scales[block], stop - at, out + at);
        at = stop;
      }
    }
    first += taken;
    out += taken;
  }
}

}  // namespace strew
