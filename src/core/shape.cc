#include "core/shape.h"

#include <algorithm>

#include "core/error.h"

namespace strew {

Dims::Dims(std::initializer_list<int64_t> values) {
  for (const int64_t value : values) Append(value);
}

bool Dims::operator==(const Dims& other) const {
  return std::equal(begin(), end(), other.begin(), other.end());
}

void Dims::Append(int64_t value) {
  if (rank_ == kMaxRank) {
    Fail(Code::kShape, "a shape that goes on after {} is past the limit of rank {}", *this,
         kMaxRank);
  }
  values_[rank_++] = value;
}

void Dims::Append(const Dims& other, int first, int last) {
  for (int axis = first; axis < last; ++axis) Append(other[axis]);
}

bool Dims::IsKnown() const { return std::find(begin(), end(), kUnknown) == end(); }

size_t Dims::Count(int first, int last) const {
  size_t count = 1;
  for (int axis = first; axis < last; ++axis) count *= static_cast<uint32_t>(values_[axis]);
  return count;
}

void CheckShape(const Shape& shape) {
  // Empty axes are left out of the count. Kernels also multiply subsets of the sizes, and those
  // products must not overflow even if the tensor as a whole is empty.
  double count = 1;
  int64_t largest = 0;
  for (const int64_t size : shape) {
    if (size == kUnknown) continue;
    if (size < 0) Fail(Code::kShape, "shape {} has the negative size {}", shape, size);
    if (size > 0) count *= static_cast<double>(size);
    largest = std::max(largest, size);
  }
  if (count > static_cast<double>(kMaxElements)) {
    Fail(Code::kMemory, "shape {} is too large: a tensor holds at most {} elements", shape,
         kMaxElements);
  }
  if (largest > kMaxDim) {
    Fail(Code::kMemory, "shape {} is too large: an axis holds at most {} elements", shape, kMaxDim);
  }
}

bool ShapesAgree(const Shape& a, const Shape& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), SizesAgree);
}

int NormalizeAxis(int64_t axis, const Shape& shape) {
  const int rank = shape.rank();
  if (rank == 0) Fail(Code::kShape, "axis is {}, but a tensor of shape [] has no axes", axis);
  if (axis < -rank || axis >= rank) {
    Fail(Code::kShape, "axis is {}, but shape {} has axes {} to {}", axis, shape, -rank, rank - 1);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape Broadcast(const Shape& a, const Shape& b) {
  const bool a_is_longer = a.rank() >= b.rank();
  const Shape& shorter = a_is_longer ? b : a;
  Shape result = a_is_longer ? a : b;
  const int lead = result.rank() - shorter.rank();
  for (int axis = 0; axis < shorter.rank(); ++axis) {
    int64_t& size = result[lead + axis];
    const int64_t other = shorter[axis];
    if (other == 1) continue;
    if (size != 1 && !SizesAgree(size, other)) {
      Fail(Code::kShape, "shapes {} and {} do not broadcast: sizes must be equal or 1", a, b);
    }
    size = size == 1 ? other : KnownOf(size, other);
  }
  return result;
}

AxisSplit SplitAt(const Shape& shape, int axis) {
  return {shape.Count(0, axis), shape.Count(axis, axis + 1), shape.Count(axis + 1)};
}

}  // namespace strew
