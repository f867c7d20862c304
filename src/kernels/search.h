// The kernels of `searchSorted` and `segmentArgmax`. They compare the sort keys of kernels/keys.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

// One step of many binary searches at once. A search's position advances by `step` if the key that
// it probed is less than the key that it seeks, or also equal if `passes_equal` is set. All three
// arrays are aligned, and padded to whole vectors.
void AdvanceSearches(const void* probed, const void* sought, DType key_type, bool passes_equal,
                     uint32_t step, size_t count, uint32_t* positions);

// Updates each segment's maximum, column by column, with `count` rows of keys. A key that is at
// least the value in `peaks` replaces it, and its row number plus `first` goes to `winners`. The
// rows are visited from last to first, so the earliest of equal keys wins.
struct PeakSearch {
  const void* keys;
  const uint32_t* segments;  // The segment of each row, or kSkipped.
  size_t count;
  size_t width;
  uint32_t first;
  size_t segment_stride;
  void* peaks;
  uint32_t* winners;
};
void RaisePeaks(const PeakSearch& search, DType key_type);

}  // namespace strew
