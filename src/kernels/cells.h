// Kernels that find the cells of a grid in which points lie, and add up in them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

inline constexpr int kMostGridAxes = 4;

// Bin i starts at i * step + low, rounded as NumPy rounds it. The last one includes `high`.
struct GridAxis {
  double low;
  double high;
  uint32_t bins;

  double step() const { return (high - low) / bins; }
};

struct Grid {
  int rank = 0;
  GridAxis axes[kMostGridAxes] = {};
};

// The row-major number of each point's cell, or kSkipped for a point that is in none.
void FindCells(const Grid& grid, const uint8_t* points, DType dtype, size_t count, uint32_t* cells);

void CountCells(const uint32_t* cells, size_t count, uint32_t* counts);

// `errors`, unless it is null, adds up what each total has lost to rounding.
void AddToCells(const uint32_t* cells, const double* weights, size_t count, double* totals,
                double* errors);

}  // namespace strew
