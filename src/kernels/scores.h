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

// Prepares the squared lengths of `count` rows for a cosine. A square that may have overflowed or
// lost digits becomes NaN, and that of an all-zero row becomes 1, so that its cosine is 0. `rows`
// are the rows themselves, as float32 or float16.
void CheckSquares(float* squares, const void* rows, DType dtype, size_t count, size_t width);

// Turns dot products, or squared distances, into scores. Only a cosine reads `squares`.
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
  float square;  // The squared length, rounded down.
};

// What the bounds need to know about a block of quantised rows. It is the same for every query.
struct CodedBlock {
  static constexpr size_t kMostRows = 512;

  size_t first;
  size_t count;
  alignas(16) float scales[kMostRows];
  alignas(16) float biases[kMostRows];
  alignas(16) float code_sums[kMostRows];
  alignas(16) float code_squares[kMostRows];
};

// Fills the arrays of `block` that `metric` needs. `ones` is a row of 1s, padded as `multiples` is.
void MeasureBlock(const CodedRows& table, Metric metric, const int16_t* ones, CodedBlock& block);

// Gives each row of the block a number that its score does not exceed, or NaN.
void BoundScores(const CodedRows& table, Metric metric, const CodedBlock& block,
                 const NarrowQuery& query, float* bounds);

// Rounds `query` into `multiples`.
NarrowQuery Narrow(const float* query, size_t width, int16_t* multiples);

}  // namespace strew
