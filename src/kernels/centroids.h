// The inner loop of k-means: finding the centroid that is nearest to each row.
//
// The nearest centroid c has the greatest score x·c - |c|²/2. Rows and centroids are rounded to
// int16, whose products take half the instructions of float32's. A score is then off by about
// 1e-5 of |x| |c|, so the caller first subtracts a common centre from both.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew {

// Eight centroids, as the kernel reads them. It is followed in memory by their values: for each
// pair of columns, that pair from each of the eight.
struct CentroidPanel {
  static constexpr size_t kCentroids = 8;

  float units[kCentroids];
  float half_squares[kCentroids];  // Infinity where there is no centroid.
};

inline constexpr size_t kRowsPerAssignment = 32;

// The int16 values that a rounded row takes, with its padding of zeros.
constexpr size_t RoundedWidth(size_t width) { return (width + 3) / 4 * 4; }
constexpr size_t PanelBytes(size_t width) {
  return sizeof(CentroidPanel) + CentroidPanel::kCentroids * RoundedWidth(width) * sizeof(int16_t);
}

// Packs `count` centroids into panels. `rounded` is scratch space for one rounded row.
void PackCentroids(const float* centroids, size_t count, size_t width, const float* centre,
                   int16_t* rounded, uint8_t* panels);

struct Assignment {
  const uint8_t* panels;
  size_t panel_count;
  const float* centre;
  size_t width;
};

// Writes the nearest centroid of each of `count` rows, at most kRowsPerAssignment. A row gets
// kSkipped if it is so near to a centroid, or so large, that the rounding could mislead. `rounded`
// is scratch space for kRowsPerAssignment rounded rows.
void AssignRows(const Assignment& job, const float* rows, size_t count, int16_t* rounded,
                uint32_t* nearest);

// Adds a row to a total that is kept in float64.
void AddRow(double* total, const float* row, size_t width);

}  // namespace strew
