// Kernels that find the cells of a grid in which points lie, and add up in them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

inline constexpr int kMostGridAxes = 4;

// Bin i starts at i * step + low, rounded as NumPy rounds it. The last one includes `high`.
struct GridAxis {
  double low = 0;
  double high = 1;
  uint32_t bins = 1;
  double step = (high - low) / bins;
  double scale = 1 / step;
};

struct Grid {
  int rank = 0;
  uint32_t size = 0;  // In cells.
  GridAxis axes[kMostGridAxes] = {};
};

// Points that are in no cell are counted in this many more, which spares a wild branch.
inline constexpr size_t kSpareCells = 4;

// Gives `cells` the row-major number of each point's cell, or kSkipped for a point that is in none.
// Or, where that is null, adds the points to `counts`.
void FindCells(const Grid& grid, const uint8_t* points, DType dtype, size_t count, uint32_t* cells,
               uint32_t* counts = nullptr);

void CountCells(const uint32_t* cells, size_t count, bool has_skips, uint32_t* counts);

// `errors`, unless it is null, adds up what each total has lost to rounding.
void AddToCells(const uint32_t* cells, const double* weights, size_t count, double* totals,
                double* errors);

}  // namespace strew
