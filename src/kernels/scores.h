// The loops of a search for nearest rows. A score is greater for a nearer row, so that of a
// distance is its negative. Each array has room for a multiple of 4 rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/indexing.h"
#include "kernels/coded_rows.h"

namespace strew {

// A cosine divides by no less than this length, as `normalize` does.
inline constexpr float kLeastLength = 1e-12F;

// Makes scores of dot products, with the rows' squared lengths for a cosine; or of squared
// distances.
void FinishScores(Metric metric, float* scores, const float* squares, size_t count);

// The first position from `first` on whose score is above `limit`, or cannot be compared with it.
// Without one, at least `count`.
size_t FindAbove(const float* scores, size_t first, size_t count, float limit);

// So many squares of codes add up within int32.
inline constexpr size_t kWidestBoundedRow = 32768;

// A query in whole multiples of `unit`, for integer dot products with codes.
struct NarrowQuery {
  const int16_t* steps;  // Zeros follow, up to a multiple of 16.
  float unit;
  float error;  // The most that a dot product is off by, for a row of values within ±1.
  float sum;
  float square;
};

// What the bounds need to know of some rows of a table, whatever the query.
struct CodedBlock {
  static constexpr size_t kMostRows = 512;

  size_t first;
  size_t count;
  alignas(16) float scales[kMostRows];
  alignas(16) float biases[kMostRows];
  alignas(16) float code_sums[kMostRows];
  alignas(16) float code_squares[kMostRows];
};

// Fills the arrays of `block` that `metric` needs. `ones` is a NarrowQuery's `steps`, all 1.
void MeasureBlock(const CodedRows& table, Metric metric, const int16_t* ones, CodedBlock& block);

// For each row, NaN or a number that its score in float32 does not exceed.
void BoundScores(const CodedRows& table, Metric metric, const CodedBlock& block,
                 const NarrowQuery& query, float* bounds);

// Rounds `query` into `steps`.
NarrowQuery Narrow(const float* query, size_t width, int16_t* steps);

}  // namespace strew
