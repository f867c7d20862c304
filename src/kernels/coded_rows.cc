#include "kernels/coded_rows.h"

#include <algorithm>
#include <bit>

#include "core/buffer.h"
#include "core/indexing.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/fetch.h"
#include "kernels/row_format.h"

namespace strew {
namespace {

constexpr size_t kRowsAtOnce = tuning::kMostRowsToFetch;

// Decodes 16 columns at a time, so it may write past the end of the row, but never past `end`.
HWY_INLINE void DecodeRow(const CodeRows& format, const uint8_t* row, size_t width, Floats scale,
                          Floats bias, float* out, const float* end) {
  const Full<float> d;
  alignas(16) float last[CodeRows::kColumns];
  for (size_t column = 0; column < width; column += CodeRows::kColumns, out += CodeRows::kColumns) {
    const auto room = static_cast<size_t>(end - out);
    float* const to = room < CodeRows::kColumns ? last : out;
    Floats codes[4];
    format.Load(row, column, codes);
#pragma clang loop unroll(full)
    for (size_t i = 0; i < 4; ++i)
      hn::StoreU(hn::Add(hn::Mul(codes[i], scale), bias), d, to + 4 * i);
    if (HWY_UNLIKELY(to == last)) return CopyBytes(out, last, room * sizeof(float));
  }
}

}  // namespace

HWY_NOINLINE void ReadRowValues(const RowValues& values, const uint32_t* rows, size_t first,
                                size_t count, float* out) {
  const auto* data = static_cast<const uint8_t*>(values.data);
  const size_t size = SizeOf(values.dtype);
  if (values.is_lone) {
    float value = 0;
    CastElements(data, values.dtype, &value, DType::kFloat32, 1);
    return FillElements(out, std::bit_cast<uint32_t>(value), sizeof(float), count);
  }
  if (rows == nullptr)
    return CastElements(data + first * size, values.dtype, out, DType::kFloat32, count);
  alignas(16) uint8_t picked[kRowsAtOnce * sizeof(double) + kReadSlack];
  for (size_t done = 0; done < count; done += kRowsAtOnce) {
    const size_t taken = std::min(kRowsAtOnce, count - done);
    PickRows({picked, data, rows + done, taken, size, true});
    CastElements(picked, values.dtype, out + done, DType::kFloat32, taken);
  }
}

void DecodeRows(const CodedRows& table, const uint32_t* rows, size_t first, size_t count,
                float* out, uint64_t fill) {
  const Full<float> d;
  const CodeRows format(table.coding);
  const size_t width = table.width;
  const size_t row_bytes = table.row_bytes();
  const float* const end = out + count * width;
  float scales[kRowsAtOnce];
  float biases[kRowsAtOnce];
  for (size_t done = 0; width > 0 && done < count;) {
    const size_t taken = std::min(RowsToPrefetch(row_bytes), count - done);
    const uint32_t* const listed = rows != nullptr ? rows + done : nullptr;
    ReadRowValues(table.scales, listed, first + done, taken, scales);
    ReadRowValues(table.biases, listed, first + done, taken, biases);
    if (listed != nullptr && ExceedsCache(table.bytes) &&
        std::count(listed, listed + taken, kSkipped) == 0)
      PrefetchRows(table.codes, listed, taken, row_bytes);
    for (size_t i = 0; i < taken; ++i, ++done, out += width) {
      const size_t row = listed != nullptr ? listed[i] : first + done;
      if (row == kSkipped) {
        FillElements(out, fill, sizeof(float), width);
        continue;
      }
      DecodeRow(format, table.codes + row * row_bytes, width, hn::Set(d, scales[i]),
                hn::Set(d, biases[i]), out, end);
    }
  }
}

}  // namespace strew
