// The kernels of `segmentVariance`. A segment's variance follows from its moments: the number of
// its values, their sum, and the sum of their squares.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

// For each segment, `sums` has a pair for each of `width` columns: the sum, and that of squares.
struct MomentTable {
  double* sums;
  uint32_t* counts;
  size_t width;
};

// Adds `count` rows of float32 or float64 values, in order, each to the segment that `rows` names.
void AddMoments(const MomentTable& table, const uint32_t* rows, const void* values, DType dtype,
                size_t count);

// out[i] = values[i] - centres[i], for int64 or uint64 values. They are not rounded to float64
// first, which would lose the digits in which nearby values differ.
void CentreWideIntegers(const void* values, DType dtype, const double* centres, size_t count,
                        double* out);

// What is known of the values, and so how much cancellation their variance can bear.
enum class Precision : uint8_t {
  kWhole,   // They are integers, and the result is float32. Their sums are often exact.
  kSingle,  // The result is float32, so most of the digits of the sums are to spare.
  kDouble,
};

// Turns `size` pairs of sums, each with a count of its own, into means and variances. The mean of
// no values is 0. Returns false if a variance may be inaccurate, because its values lie so far from
// the origin that most of its digits have cancelled.
bool SolveMoments(const double* sums, const double* counts, size_t size, double correction,
                  Precision precision, double* means, double* variances);

}  // namespace strew
