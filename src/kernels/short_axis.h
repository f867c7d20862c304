// Float32 kernels along the middle axis of [outer, length, inner], where that is too short for a
// call, or a total in memory, to pay. Each plane's results depend on that plane alone.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/indexing.h"
#include "core/shape.h"
#include "kernels/totals.h"

namespace strew {

// Each of a vector's lanes takes at most a block of terms.
inline constexpr size_t kLongestShortRun = 4 * kTermsPerBlock;

// Whether these kernels are the ones for `split`. They take any `outer`, but work on four planes at
// a time, which should stay in the first-level cache.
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
