// The vocabulary that gathers and scatters share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/shape.h"
#include "core/walk.h"

namespace strew {

enum class Bounds : int32_t { kError, kFromEnd, kClamp, kSkip, kEdge };
inline constexpr const char* kBoundsNames[] = {"error", "fromEnd", "clamp", "skip", "edge"};

enum class Reduce : int32_t { kReplace, kSum, kProd, kMin, kMax, kMean };
inline constexpr const char* kReduceNames[] = {"replace", "sum", "prod", "min", "max", "mean"};

constexpr bool Wraps(Bounds bounds) {
  return bounds == Bounds::kFromEnd || bounds == Bounds::kClamp;
}
constexpr bool Clamps(Bounds bounds) { return bounds == Bounds::kClamp || bounds == Bounds::kEdge; }
constexpr bool IsSum(Reduce reduce) { return reduce == Reduce::kSum || reduce == Reduce::kMean; }

// What makes a row near to a query.
enum class Metric : int32_t { kDot, kCosine, kL2 };
inline constexpr const char* kMetricNames[] = {"dot", "cosine", "l2"};

// Which factor of a sum of products is a cotangent, the gradient that flows back into an op. A term
// whose cotangent is 0 is 0, even if its other factor is infinite or NaN. In a weighted sum of
// rows, the rows are the first factor and the weights the second.
enum class Cotangent : int32_t { kNone, kFirst, kSecond };
inline constexpr const char* kCotangentNames[] = {"none", "first", "second"};

// The three ways to index.
enum class Scheme : int32_t { kAxis, kCoordinates, kElements };
inline constexpr const char* kSchemeNames[] = {"axis", "coordinates", "elements"};

// One of 2^`bits` places, for `bits` from 1 up. Rows at even steps are spread evenly.
constexpr uint32_t HashOfRow(uint32_t row, int bits) { return row * 0x9E3779B1U >> (32 - bits); }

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

  bool operator==(const Addressing& other) const = default;

  bool IsOneTable() const { return batches == 1 && planes == 1; }
  // Whether an index that is in range is its own row number.
  bool IsIndexTheRow() const { return depth == 1 && strides[0] == 1 && base.rank == 0; }
};

}  // namespace strew
