// The vocabulary that gathers and scatters share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/shape.h"
#include "core/walk.h"

namespace strew {

enum class Bounds : int32_t { kError, kFromEnd, kClamp, kSkip };
inline constexpr const char* kBoundsNames[] = {"error", "fromEnd", "clamp", "skip"};

enum class Reduce : int32_t { kReplace, kSum, kProd, kMin, kMax, kMean };
inline constexpr const char* kReduceNames[] = {"replace", "sum", "prod", "min", "max", "mean"};

// The row number of an index that Bounds::kSkip leaves out.
inline constexpr uint32_t kSkipped = 0xFFFFFFFF;

// How an index tensor addresses a table. Every gather and scatter takes this form:
//
//   table    [batches, planes, rows, width]
//   indices  [batches, picks, depth]
//   picked   [batches, planes, picks, width]
//
// and a pick's row is the sum of its coordinates times `strides`, plus the offset that `base`
// gives at the pick's position.
struct Addressing {
  size_t batches = 1;
  size_t planes = 1;
  size_t rows = 0;
  size_t picks = 0;
  size_t width = 1;

  int depth = 1;
  int first_axis = 0;  // The table's axis under the first coordinate, for messages.
  uint32_t sizes[kMaxRank] = {};
  uint32_t strides[kMaxRank] = {};
  Walk base;  // Of rank 0 where there is no such offset.

  bool IsOneTable() const { return batches == 1 && planes == 1; }
  // Whether an index that is in range is its own row number.
  bool IsIndexTheRow() const { return depth == 1 && strides[0] == 1 && base.rank == 0; }
};

}  // namespace strew
