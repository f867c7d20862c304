// Kernels that compare keys to find a position.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

// One step of many binary searches: a position moves on by `step` if the key that it `probed` is
// below the one that it seeks, or with `passes_equal` no greater. All three have whole vectors.
void AdvanceSearches(const void* probed, const void* sought, DType key_type, bool passes_equal,
                     uint32_t step, size_t count, uint32_t* positions);

// For each column of each of `count` rows of keys, from the last to the first: one that is no less
// than its segment's `peaks` replaces it, and leaves its row, counted from `first`, in `winners`.
struct PeakSearch {
  const void* keys;
  const uint32_t* segments;  // Or kSkipped.
  size_t count;
  size_t width;
  uint32_t first;
  size_t segment_stride;
  void* peaks;
  uint32_t* winners;
};
void RaisePeaks(const PeakSearch& search, DType key_type);

}  // namespace strew
