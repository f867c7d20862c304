// Strided traversal: the common form of broadcasting, transposing, slicing and reducing.
#pragma once

#include <cstddef>

#include "core/shape.h"

namespace strew {

// Visits a shape in row-major order while up to three operands each move by their own strides.
// Strides count elements. A stride of 0 repeats an element. A negative stride is stored as its
// unsigned equivalent, which gives the right offset because the arithmetic wraps.
struct Walk {
  static constexpr int kMaxOperands = 3;

  int rank = 0;
  size_t dims[kMaxRank] = {};
  size_t strides[kMaxOperands][kMaxRank] = {};

  bool operator==(const Walk& other) const = default;

  // A walk over `shape` whose strides are all 0, until Follow sets them.
  static Walk Over(const Shape& shape);

  // Sets the strides of `operand` to those of a dense tensor of `shape`, broadcast to the walk's.
  void Follow(int operand, const Shape& shape);

  // Simplifies the walk, so that inner loops are as long as possible. It drops axes of size 1, and
  // merges neighbouring axes if every operand is contiguous across them. One axis always remains.
  void Merge();

  size_t Count(int first, int last) const;
  size_t Count() const { return Count(0, rank); }

  // The offset of `operand` at the `position`th step of a walk over the first `axes` axes.
  size_t OffsetAt(int operand, size_t position, int axes) const;
};

// Steps through the first `axes` axes of a walk. Unlike OffsetAt, a step needs no division.
class WalkCursor {
 public:
  WalkCursor(const Walk& walk, int axes, size_t position);

  size_t offset(int operand) const { return offsets_[operand]; }
  void Advance();

 private:
  const Walk& walk_;
  int axes_;
  size_t coordinates_[kMaxRank] = {};
  size_t offsets_[Walk::kMaxOperands] = {};
};

}  // namespace strew
