// The kernels of `histogram`. They find the grid cell that each point lies in, and accumulate
// counts or weights in those cells.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

inline constexpr int kMostGridAxes = 4;

// Bin i starts at edges[i], or without `edges` at i * step + low, rounded as NumPy rounds it. The
// last one includes `high`.
struct GridAxis {
  double low = 0;
  double high = 1;
  uint32_t bins = 1;
  const double* edges = nullptr;  // Either every axis of a grid has these, or none.
  double step = (high - low) / bins;
  double scale = 1 / step;
};

struct Grid {
  int rank = 0;
  uint32_t size = 0;  // The number of cells.
  GridAxis axes[kMostGridAxes] = {};
};

// An array of counts ends in the kSpareRows of kernels/masks.h. Points that are left out are
// counted there, which avoids an unpredictable branch.

// Writes the row-major number of each point's cell to `cells`, or kSkipped for a point outside the
// grid. If `cells` is null, it adds the points to `counts` instead.
void FindCells(const Grid& grid, const uint8_t* points, DType dtype, size_t count, uint32_t* cells,
               uint32_t* counts = nullptr);

// `size` is the number of cells before the spare ones.
void CountCells(const uint32_t* cells, size_t count, bool has_skips, size_t size, uint32_t* counts);

// Adds each weight to the total of its cell. If `errors` is not null, it collects what each total
// loses to rounding, for a compensated sum.
void AddToCells(const uint32_t* cells, const double* weights, size_t count, double* totals,
                double* errors);

}  // namespace strew
