// The float32 loops of a search for nearest rows. A nearer row always has a greater score, so the
// score of a distance is the negated distance. Every array has room for a multiple of 4 rows.
//
// Squares of very large or very small values do not fit float32. These loops then give an upper
// bound on the score, or NaN, and the caller computes that row again with kernels/wide_scores.h.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "core/indexing.h"
#include "kernels/coded_rows.h"

namespace strew {

// The length of a cosine's queries. It is so great that no product with a tiny value underflows. A
// dot product of 0 therefore means a cosine of 0, whatever became of the row's squared length.
inline constexpr float kCosineQueryLength = 0x1p50F;

// Turns dot products, or squared distances, into scores. Only a cosine reads `squares`, which are
// the rows' squared lengths.
void FinishScores(Metric metric, float* scores, const float* squares, size_t count);

// Whether a result of FinishScores is the row's true score, rather than a bound or NaN.
inline bool IsReliable(Metric metric, float score) {
  return metric == Metric::kL2 ? score < 0 && score > -0x1p63F : std::isfinite(score);
}

// The first position from `first` on whose score is above `limit`, or where either is NaN. If there
// is none, the result is at least `count`.
size_t FindAbove(const float* scores, size_t first, size_t count, float limit);

// In wider rows, the sum of the squared codes could overflow int32.
inline constexpr size_t kWidestBoundedRow = 32768;

// A query rounded to whole multiples of `unit`, for integer dot products with a table's codes.
struct NarrowQuery {
  const int16_t* multiples;  // Padded with zeros to a multiple of 16 values.
  float unit;
  float error;  // The most that a dot product can be off by, for a row of values within ±1.
  float sum;
  float square;              // The squared length, rounded down.
  float zero_row_score = 0;  // What FinishScores gives for a row of zeros.
};

// What the bounds need to know about a block of quantised rows. It is the same for every query.
struct CodedBlock {
  static constexpr size_t kMostRows = 512;

  const uint8_t* codes;
  size_t count;
  alignas(16) float scales[kMostRows];
  alignas(16) float biases[kMostRows];
  alignas(16) float code_sums[kMostRows];
  alignas(16) float code_squares[kMostRows];
};

// Fills the sums and squares of `block`, if `metric` needs them. `ones` is a row of 1s, padded as
// `multiples` is.
void MeasureBlock(const CodedRows& table, Metric metric, const int16_t* ones, CodedBlock& block);

// Gives each row of the block a number that its score does not exceed, or NaN.
void BoundScores(const CodedRows& table, Metric metric, const CodedBlock& block,
                 const NarrowQuery& query, float* bounds);

// Rounds `query` into `multiples`.
NarrowQuery Narrow(const float* query, size_t width, int16_t* multiples);

}  // namespace strew
