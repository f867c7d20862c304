// Float32 reductions along the middle axis of [outer, length, inner], for when that axis is short.
// The general kernels would spend most of their time on calls, and on totals in memory; these keep
// the totals in registers. A plane's results depend only on that plane.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/indexing.h"
#include "core/shape.h"
#include "kernels/totals.h"

namespace strew {

// Up to this length, each of the four lanes adds at most one block of terms (see kernels/totals.h).
inline constexpr size_t kLongestShortRun = 4 * kTermsPerBlock;

// Whether `split` should use these kernels. They work on four planes at a time, and those should
// fit the first-level cache.
constexpr bool IsShortAxis(const AxisSplit& split) {
  if (split.inner == 1) return split.length <= kLongestShortRun;
  return split.outer >= 4 && split.length <= kTermsPerBlock && split.inner < 64 &&
         split.length * split.inner <= 1024;
}

// The sum, mean, min or max. `length` is not 0.
void ReduceShortAxis(Reduce reduce, float* out, const float* source, const AxisSplit& split);

// The position of the first largest value, or of the first NaN, in each of `runs` runs.
void ArgmaxOfRuns(int32_t* out, const float* source, size_t runs, size_t length);

}  // namespace strew
