// The types that all gathers and scatters share. A "pick" is one index lookup: one row that a
// gather reads or a scatter writes.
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

// Whether a negative index counts from the end.
constexpr bool Wraps(Bounds bounds) {
  return bounds == Bounds::kFromEnd || bounds == Bounds::kClamp;
}
constexpr bool Clamps(Bounds bounds) { return bounds == Bounds::kClamp || bounds == Bounds::kEdge; }
constexpr bool IsSum(Reduce reduce) { return reduce == Reduce::kSum || reduce == Reduce::kMean; }

// How `nearest` measures the closeness of a row to a query.
enum class Metric : int32_t { kDot, kCosine, kL2 };
inline constexpr const char* kMetricNames[] = {"dot", "cosine", "l2"};

// Which factor of a sum of products is a cotangent, the gradient that flows back into an op. A term
// whose cotangent is 0 is 0, even if its other factor is infinite or NaN. In a weighted sum of
// rows, the rows are the first factor and the weights the second.
enum class Cotangent : int32_t { kNone, kFirst, kSecond };
inline constexpr const char* kCotangentNames[] = {"none", "first", "second"};

// The three ways to index: those of gather, gatherNd and gatherElements.
enum class Scheme : int32_t { kAxis, kCoordinates, kElements };
inline constexpr const char* kSchemeNames[] = {"axis", "coordinates", "elements"};

// Hashes a row number to one of 2^`bits` slots, for `bits` from 1 up. This is Fibonacci hashing,
// which spreads rows evenly even if they are a constant stride apart.
constexpr uint32_t HashOfRow(uint32_t row, int bits) { return row * 0x9E3779B1U >> (32 - bits); }

// The row number of an index that Bounds::kSkip leaves out.
inline constexpr uint32_t kSkipped = 0xFFFFFFFF;

// How an index tensor addresses a table. Every gather and scatter takes this form:
//
//   table    [batches, planes, rows, width]
//   indices  [batches, picks, depth]
//   picked   [batches, planes, picks, width]
//
// Each batch has its own indices, and all planes of a batch share them. A pick has `depth`
// coordinates. Its row is the sum of those times `strides`, plus the offset that `base` gives at
// the pick's position. Only element-wise indexing has a `base`: it adds the coordinates that an
// index takes from its own position.
struct Addressing {
  size_t batches = 1;
  size_t planes = 1;
  size_t rows = 0;
  size_t picks = 0;
  size_t width = 1;

  int depth = 1;
  int first_axis = 0;             // The axis that the first coordinate indexes, for error messages.
  uint32_t sizes[kMaxRank] = {};  // The size of the axis that each coordinate indexes.
  uint32_t strides[kMaxRank] = {};
  Walk base;  // Has rank 0 if there is no such offset.

  bool operator==(const Addressing& other) const = default;

  bool IsOneTable() const { return batches == 1 && planes == 1; }
  // Whether an index that is in range is its own row number.
  bool IsIndexTheRow() const { return depth == 1 && strides[0] == 1 && base.rank == 0; }
};

}  // namespace strew
