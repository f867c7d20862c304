// Strided traversal: the common form of broadcasting, transposing, slicing and reducing.
#pragma once

#include <cstddef>

#include "core/shape.h"

namespace strew {

// Visits a shape in row-major order while up to three operands each move by their own strides.
// Strides are in elements; 0 repeats an element, and a negative one is stored modulo size_t.
struct Walk {
  static constexpr int kMaxOperands = 3;

  int rank = 0;
  size_t dims[kMaxRank] = {};
  size_t strides[kMaxOperands][kMaxRank] = {};

  bool operator==(const Walk& other) const = default;

  // A walk of `shape` in which no operand moves yet.
  static Walk Over(const Shape& shape);

  // Moves `operand` through a dense tensor of `shape`, broadcast against the walk from the right.
  void Follow(int operand, const Shape& shape);

  // Drops axes of size 1 and joins neighbours that every operand crosses evenly. At least one axis
  // remains.
  void Merge();

  size_t Count(int first, int last) const;
  size_t Count() const { return Count(0, rank); }

  // The offset of `operand` at the `position`th step of a walk over the first `axes` axes.
  size_t OffsetAt(int operand, size_t position, int axes) const;
};

// Steps through the first `axes` axes of a walk without dividing.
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
