// A tile of the result, 4 rows by 2 vectors, stays in registers. Its 8 accumulators, with 2 vectors
// of `b` and 1 of `a`, fit within x86's 16 vector registers.
//
// A panel is a slice of `b` that is as wide as a tile. Where it pays, panels are first packed:
// copied so that the inner loop reads consecutive memory.
#include "kernels/matmul.h"

#include <algorithm>
#include <iterator>

#include "core/buffer.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/fetch.h"
#include "kernels/matvec.h"
#include "kernels/row_copier.h"
#include "kernels/totals.h"

namespace strew {
namespace {

constexpr size_t kPanelBytes = 32;
constexpr size_t kDepthBlock = 4 * kTermsPerBlock;
constexpr size_t kPanelsPerBlock = tuning::kMatmulPanelsPerBlock;
constexpr size_t kRowsPerBlock = tuning::kMostMatmulRowsPerBlock;

// Some rows of `a` times one panel. The result is added to `out` if `continues` is set, and
// otherwise replaces it. Strides and steps are in bytes.
struct Strip {
  uint8_t* out;
  size_t out_stride;
  const uint8_t* a;
  size_t a_stride;
  size_t a_step;
  const uint8_t* panel;
  size_t panel_step;
  size_t rows;
  size_t depth;
  bool continues;
};

using StripKernel = void (*)(const Strip& strip);

// Each block of kTermsPerBlock terms is summed by itself, and then added to the result. If the last
// band has fewer than four rows, its last row is computed again in place of the missing ones.
template <class T, size_t kVectors>
void MultiplyStrip(const Strip& strip) {
  const Full<T> d;
  const size_t a_step = strip.a_step;
  const size_t panel_step = strip.panel_step;
  for (size_t band = 0; band < strip.rows; band += kMatmulBand) {
    const size_t last_row = strip.rows - 1 - band;
    const uint8_t* a_rows[kMatmulBand] = {strip.a + band * strip.a_stride};
#pragma clang loop unroll(full)
    for (size_t row = 1; row < kMatmulBand; ++row)
      a_rows[row] = a_rows[row - 1] + (row <= last_row ? strip.a_stride : 0);
    const uint8_t* panel = strip.panel;
    size_t offset = 0;
    for (size_t done = 0; done < strip.depth; done += kTermsPerBlock) {
      hn::Vec<Full<T>> totals[kMatmulBand * kVectors];
#pragma clang loop unroll(full)
      for (auto& total : totals) total = hn::Zero(d);
      const uint8_t* const end = panel + std::min(kTermsPerBlock, strip.depth - done) * panel_step;
      do {
        hn::Vec<Full<T>> b[kVectors];
#pragma clang loop unroll(full)
        for (size_t i = 0; i < kVectors; ++i)
          b[i] = hn::LoadU(d, reinterpret_cast<const T*>(panel) + i * kLanes<T>);
#pragma clang loop unroll(full)
        for (size_t i = 0; i < std::size(totals); ++i) {
          const auto a = hn::Set(d, *reinterpret_cast<const T*>(a_rows[i / kVectors] + offset));
          totals[i] = hn::Add(totals[i], hn::Mul(a, b[i % kVectors]));
        }
        panel += panel_step;
        offset += a_step;
      } while (panel != end);
      uint8_t* out_rows[kMatmulBand] = {strip.out + band * strip.out_stride};
#pragma clang loop unroll(full)
      for (size_t row = 1; row < kMatmulBand; ++row)
        out_rows[row] = out_rows[row - 1] + (row <= last_row ? strip.out_stride : 0);
      const auto out_at = [&](size_t i) __attribute__((always_inline)) {
        return reinterpret_cast<T*>(out_rows[i / kVectors]) + i % kVectors * kLanes<T>;
      };
      if (strip.continues || done > 0) {
#pragma clang loop unroll(full)
        for (size_t i = 0; i < std::size(totals); ++i)
          totals[i] = hn::Add(hn::LoadU(d, out_at(i)), totals[i]);
      }
#pragma clang loop unroll(full)
      for (size_t i = 0; i < std::size(totals); ++i) hn::StoreU(totals[i], d, out_at(i));
    }
  }
}

// For a last panel that is only `bytes` wide. The kernel would write past the edge of the result,
// so it works in a buffer instead.
void MultiplyNarrowStrip(StripKernel kernel, const Strip& strip, size_t bytes) {
  alignas(16) uint8_t narrow[kRowsPerBlock * kPanelBytes];
  Strip inner = strip;
  inner.out = narrow;
  inner.out_stride = kPanelBytes;
  if (strip.continues) {
    FillElements(narrow, 0, 1, strip.rows * kPanelBytes);
    CopyPlane(narrow, strip.out, {1, 0, 0}, {strip.rows, strip.out_stride, kPanelBytes}, bytes);
  }
  kernel(inner);
  CopyPlane(strip.out, narrow, {1, 0, 0}, {strip.rows, kPanelBytes, strip.out_stride}, bytes);
}

// Room for a converted block of `a`, or a converted panel, in any dtype.
struct alignas(16) ConversionBuffer {
  static constexpr size_t kElements = 4 * kDeepestFloatProduct;
  uint8_t bytes[kElements * sizeof(float) + kReadSlack];
};

HWY_INLINE MatrixView Submatrix(MatrixView view, size_t row, size_t column) {
  view.data += (row * view.row_stride + column * view.column_stride) * SizeOf(view.dtype);
  return view;
}

// The first `rows` and `columns` of `view`, converted to `dtype` in `buffer` if need be. A
// transposed view stays transposed.
HWY_NOINLINE MatrixView Converted(const MatrixView& view, size_t rows, size_t columns, DType dtype,
                                  ConversionBuffer& buffer) {
  if (view.dtype == dtype) return view;
  const bool by_rows = view.column_stride == 1;
  const size_t stride = by_rows ? view.row_stride : view.column_stride;
  size_t lines = by_rows ? rows : columns;
  size_t length = by_rows ? columns : rows;
  if (length == stride) length *= std::exchange(lines, 1);
  for (size_t line = 0; line < lines; ++line) {
    CastElements(view.data + line * stride * SizeOf(view.dtype), view.dtype,
                 buffer.bytes + line * length * SizeOf(dtype), dtype, length);
  }
  return {buffer.bytes, by_rows ? columns : 1, by_rows ? 1 : rows, dtype};
}

void PackPanel(uint8_t* panel, const MatrixView& b, size_t depth, size_t columns, DType dtype,
               ConversionBuffer& buffer) {
  const size_t size = SizeOf(b.dtype);
  const size_t panel_columns = kPanelBytes / SizeOf(dtype);
  const CopyAxis rows{depth, b.row_stride * size, panel_columns * size};
  uint8_t* const packed = b.dtype == dtype ? panel : buffer.bytes;
  if (columns < panel_columns) FillElements(packed, 0, size, depth * panel_columns);
  if (b.column_stride == 1) {
    CopyPlane(packed, b.data, {1, 0, 0}, rows, columns * size);
  } else {
    CopyPlane(packed, b.data, rows, {columns, b.column_stride * size, size}, size);
  }
  if (packed != panel) CastElements(packed, b.dtype, panel, dtype, depth * panel_columns);
}

// `half_strip` is a kernel for half a panel, or null if the dtype has none.
HWY_NOINLINE void Multiply(const Product& product, size_t size, StripKernel whole_strip,
                           StripKernel half_strip) {
  const MatrixView& a = product.a;
  const MatrixView& b = product.b;
  const size_t panel_columns = kPanelBytes / size;
  const auto is_spread = [size](size_t stride) {
    return stride * size >= tuning::kLeastRowBytesToPack;
  };
  // Packing does not pay if `a` has only a few rows. Those read `b` in place instead, a few whole
  // rows of it at a time.
  const bool streams_b =
      b.column_stride == 1 && is_spread(b.row_stride) && product.all_rows <= 2 * kMatmulBand;
  const bool packs =
      b.column_stride != 1 || b.dtype != product.dtype || (is_spread(b.row_stride) && !streams_b);
  const size_t block_columns = packs ? kPanelsPerBlock * panel_columns : product.columns;
  // If `a` is transposed, a band uses only part of each cache line. Shallower blocks keep those
  // lines in cache for the next bands.
  const size_t depth_block =
      streams_b || is_spread(a.column_stride) ? kDepthBlock / 16 : kDepthBlock;
  const size_t block_rows =
      std::min(kRowsPerBlock, tuning::kMatmulElementsPerBlock /
                                  std::min(depth_block, product.depth) / kMatmulBand * kMatmulBand);
  // The processor's prefetcher cannot follow neighbouring rows that are read side by side.
  const bool prefetches = a.column_stride == 1 && a.dtype == product.dtype &&
                          is_spread(a.row_stride) && a.row_stride <= depth_block &&
                          ExceedsCache(product.all_rows * a.row_stride * size);
  alignas(64) uint8_t panels[kPanelsPerBlock * kDepthBlock * kPanelBytes];
  ConversionBuffer buffer;

  Strip strip{};
  strip.out_stride = product.columns * size;
  strip.panel_step = packs ? kPanelBytes : b.row_stride * size;
  for (size_t first = 0; first < product.columns; first += block_columns) {
    const size_t last = std::min(product.columns, first + block_columns);
    for (size_t k = 0; k < product.depth; k += depth_block) {
      strip.depth = std::min(depth_block, product.depth - k);
      strip.continues = k > 0;
      const auto panel_at = [&](size_t column) {
        return panels + (column - first) * size * strip.depth;
      };
      for (size_t column = first; packs && column < last; column += panel_columns) {
        PackPanel(panel_at(column), Submatrix(b, k, column), strip.depth,
                  std::min(panel_columns, last - column), product.dtype, buffer);
      }

      for (size_t row = 0; row < product.rows; row += block_rows) {
        strip.rows = std::min(block_rows, product.rows - row);
        const MatrixView block =
            Converted(Submatrix(a, row, k), strip.rows, strip.depth, product.dtype, buffer);
        strip.a = block.data;
        strip.a_stride = block.row_stride * size;
        strip.a_step = block.column_stride * size;
        if (prefetches) PrefetchSpan(strip.a, strip.rows * strip.a_stride);
        for (size_t column = first; column < last; column += panel_columns) {
          strip.panel = packs ? panel_at(column) : b.data + (k * b.row_stride + column) * size;
          strip.out = product.out + row * strip.out_stride + column * size;
          const size_t bytes = std::min(panel_columns, last - column) * size;
          const bool is_half = half_strip != nullptr && bytes <= kPanelBytes / 2;
          const StripKernel kernel = is_half ? half_strip : whole_strip;
          if (bytes == (is_half ? kPanelBytes / 2 : kPanelBytes)) {
            kernel(strip);
          } else {
            MultiplyNarrowStrip(kernel, strip, bytes);
          }
        }
      }
    }
  }
}

HWY_NOINLINE void MultiplyByVector(const Product& product) {
  const size_t depth = product.depth;
  const MatrixView& a = product.a;
  auto* const out = reinterpret_cast<float*>(product.out);
  ConversionBuffer buffers[2];
  const auto* const vector = reinterpret_cast<const float*>(
      Converted(product.b, depth, 1, DType::kFloat32, buffers[0]).data);
  if (a.column_stride != 1) {
    return VectorTimesMatrix(out, a.data, a.dtype, a.column_stride, vector, product.rows, depth);
  }
  if (a.dtype == DType::kFloat16 && a.row_stride == depth &&
      CompareRows(out, a.data, a.dtype, vector, product.rows, depth, false))
    return;
  const size_t at_once =
      a.dtype == DType::kFloat32 ? product.rows : ConversionBuffer::kElements / depth;
  for (size_t row = 0; row < product.rows; row += at_once) {
    const size_t rows = std::min(at_once, product.rows - row);
    const MatrixView block =
        Converted(Submatrix(a, row, 0), rows, depth, DType::kFloat32, buffers[1]);
    MatrixTimesVector(out + row, reinterpret_cast<const float*>(block.data), block.row_stride,
                      vector, rows, depth);
  }
}

void MultiplyFloats(const Product& product) {
  if (product.columns == 1 && product.b.row_stride == 1) return MultiplyByVector(product);
  Multiply(product, sizeof(float), MultiplyStrip<float, 2>, MultiplyStrip<float, 1>);
}

}  // namespace

MatmulKernel MatmulKernelFor(DType dtype) {
  return WithWideLane<false>(dtype, []<class T>(T /*lane*/) -> MatmulKernel {
    if (std::is_same_v<T, float>) return MultiplyFloats;
    return
        [](const Product& product) { Multiply(product, sizeof(T), MultiplyStrip<T, 2>, nullptr); };
  });
}

}  // namespace strew
