// A tile of 4 rows by 2 vectors stays in registers, fed from panels of b that are packed to be read
// in order. Its 8 totals, 2 of b and 1 of a leave a few of x86's 16 registers to spare.
#include "kernels/matmul.h"

#include <algorithm>

#include "kernels/copy.h"
#include "kernels/row_copier.h"
#include "kernels/totals.h"

namespace strew {
namespace {

constexpr size_t kPanelBytes = 32;
constexpr size_t kDepthBlock = 4 * kTermsPerBlock;
constexpr size_t kPanelsPerBlock = tuning::kMatmulPanelsPerBlock;

// `depth` rows of `a`, which are `a_rows`, times one panel, added to `out_rows` or replacing them.
struct Tile {
  const uint8_t* a_rows[kMatmulBand];
  uint8_t* out_rows[kMatmulBand];
  size_t a_step;
  const uint8_t* panel;
  size_t depth;
  bool continues;
};

// Each block of terms is summed apart, and then added to the result.
template <class T>
void MultiplyTile(const Tile& tile) {
  const Full<T> d;
  const uint8_t* a_rows[kMatmulBand];
#pragma clang loop unroll(full)
  for (size_t row = 0; row < kMatmulBand; ++row) a_rows[row] = tile.a_rows[row];
  const auto* panel = reinterpret_cast<const T*>(tile.panel);
  const size_t a_step = tile.a_step;
  size_t offset = 0;
  for (size_t done = 0; done < tile.depth; done += kTermsPerBlock) {
    hn::Vec<Full<T>> totals[kMatmulBand][2];
#pragma clang loop unroll(full)
    for (auto& pair : totals) pair[0] = pair[1] = hn::Zero(d);
    const T* const end = panel + std::min(kTermsPerBlock, tile.depth - done) * 2 * kLanes<T>;
    for (; panel != end; panel += 2 * kLanes<T>, offset += a_step) {
      const auto left = hn::Load(d, panel);
      const auto right = hn::Load(d, panel + kLanes<T>);
#pragma clang loop unroll(full)
      for (size_t row = 0; row < kMatmulBand; ++row) {
        const auto a = hn::Set(d, *reinterpret_cast<const T*>(a_rows[row] + offset));
        totals[row][0] = hn::Add(totals[row][0], hn::Mul(a, left));
        totals[row][1] = hn::Add(totals[row][1], hn::Mul(a, right));
      }
    }
    const bool continues = tile.continues || done > 0;
#pragma clang loop unroll(full)
    for (size_t row = 0; row < kMatmulBand; ++row) {
      auto* out = reinterpret_cast<T*>(tile.out_rows[row]);
#pragma clang loop unroll(full)
      for (size_t half = 0; half < 2; ++half, out += kLanes<T>) {
        hn::StoreU(continues ? hn::Add(hn::LoadU(d, out), totals[row][half]) : totals[row][half], d,
                   out);
      }
    }
  }
}

void PackPanel(uint8_t* panel, const uint8_t* b, const MatrixView& view, size_t depth,
               size_t columns, size_t size) {
  const size_t row_stride = view.row_stride * size;
  if (columns * size < kPanelBytes) FillElements(panel, 0, 1, depth * kPanelBytes);
  if (view.column_stride == 1) {
    CopyPlane(panel, b, {1, 0, 0}, {depth, row_stride, kPanelBytes}, columns * size);
  } else {
    CopyPlane(panel, b, {depth, row_stride, kPanelBytes},
              {columns, view.column_stride * size, size}, size);
  }
}

HWY_NOINLINE void Multiply(const Product& product, size_t size,
                           void (*multiply_tile)(const Tile&)) {
  const size_t panel_columns = kPanelBytes / size;
  const size_t block_columns = kPanelsPerBlock * panel_columns;
  const MatrixView& a = product.a;
  const MatrixView& b = product.b;
  // A transposed `a` gives a band only part of each line, which has to stay for the next bands.
  const size_t depth_block = a.column_stride == 1 ? kDepthBlock : kDepthBlock / 16;
  alignas(64) uint8_t panels[kPanelsPerBlock * kDepthBlock * kPanelBytes];
  // Stands in for the part of a tile that hangs over an edge of the result.
  alignas(16) uint8_t overhang[kMatmulBand][kPanelBytes] = {};

  for (size_t first = 0; first < product.columns; first += block_columns) {
    const size_t last = std::min(product.columns, first + block_columns);
    for (size_t k = 0; k < product.depth; k += depth_block) {
      Tile tile{};
      tile.a_step = a.column_stride * size;
      tile.depth = std::min(depth_block, product.depth - k);
      tile.continues = k > 0;
      const auto panel_at = [&](size_t column) {
        return panels + (column - first) * size * tile.depth;
      };
      for (size_t column = first; column < last; column += panel_columns) {
        PackPanel(panel_at(column), b.data + (k * b.row_stride + column * b.column_stride) * size,
                  b, tile.depth, std::min(panel_columns, last - column), size);
      }

      for (size_t band = 0; band < product.rows; band += kMatmulBand) {
        const size_t rows = std::min(kMatmulBand, product.rows - band);
        for (size_t row = 0; row < kMatmulBand; ++row) {
          const size_t source_row = band + std::min(row, rows - 1);
          tile.a_rows[row] = a.data + (source_row * a.row_stride + k * a.column_stride) * size;
        }
        for (size_t column = first; column < last; column += panel_columns) {
          const size_t bytes = std::min(panel_columns, last - column) * size;
          const bool is_narrow = bytes < kPanelBytes;
          const auto out_at = [&](size_t row) {
            return product.out + ((band + row) * product.columns + column) * size;
          };
          for (size_t row = 0; row < kMatmulBand; ++row) {
            tile.out_rows[row] = row < rows && !is_narrow ? out_at(row) : overhang[row];
            if (row < rows && is_narrow && tile.continues)
              CopyBytes(overhang[row], out_at(row), bytes);
          }
          tile.panel = panel_at(column);
          multiply_tile(tile);
          for (size_t row = 0; is_narrow && row < rows; ++row)
            CopyBytes(out_at(row), overhang[row], bytes);
        }
      }
    }
  }
}

}  // namespace

MatmulKernel MatmulKernelFor(DType dtype) {
  return WithWideLane<false>(dtype, []<class T>(T /*lane*/) -> MatmulKernel {
    return [](const Product& product) { Multiply(product, sizeof(T), MultiplyTile<T>); };
  });
}

}  // namespace strew
