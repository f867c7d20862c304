#include "core/walk.h"

namespace strew {

Walk Walk::Over(const Shape& shape) {
  Walk walk;
  walk.rank = shape.rank();
  for (int axis = 0; axis < walk.rank; ++axis) walk.dims[axis] = shape.Count(axis, axis + 1);
  return walk;
}

void Walk::Follow(int operand, const Shape& shape) {
  const int lead = rank - shape.rank();
  size_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[operand][lead + axis] = shape[axis] == 1 ? 0 : stride;
    stride *= shape.Count(axis, axis + 1);
  }
}

void Walk::Merge() {
  int kept = 0;
  for (int axis = 0; axis < rank; ++axis) {
    const size_t size = dims[axis];
    if (size == 1) continue;
    bool joins = kept > 0;
    for (const auto& stride : strides) joins = joins && stride[kept - 1] == stride[axis] * size;
    if (joins) {
      dims[kept - 1] *= size;
    } else {
      dims[kept++] = size;
    }
    for (auto& stride : strides) stride[kept - 1] = stride[axis];
  }
  if (kept == 0) {
    dims[kept++] = 1;
    for (auto& stride : strides) stride[0] = 1;
  }
  rank = kept;
}

size_t Walk::Count(int first, int last) const {
  size_t count = 1;
  for (int axis = first; axis < last; ++axis) count *= dims[axis];
  return count;
}

size_t Walk::OffsetAt(int operand, size_t position, int axes) const {
  return WalkCursor(*this, axes, position).offset(operand);
}

WalkCursor::WalkCursor(const Walk& walk, int axes, size_t position) : walk_(walk), axes_(axes) {
  for (int axis = axes - 1; axis >= 0 && position > 0; --axis) {
    coordinates_[axis] = position % walk.dims[axis];
    position /= walk.dims[axis];
    for (int operand = 0; operand < Walk::kMaxOperands; ++operand) {
      offsets_[operand] += coordinates_[axis] * walk.strides[operand][axis];
    }
  }
}

void WalkCursor::Advance() {
  for (int axis = axes_ - 1; axis >= 0; --axis) {
    const bool wraps = ++coordinates_[axis] == walk_.dims[axis];
    const size_t steps = wraps ? 1 - walk_.dims[axis] : 1;
    offsets_[0] += steps * walk_.strides[0][axis];
    offsets_[1] += steps * walk_.strides[1][axis];
    offsets_[2] += steps * walk_.strides[2][axis];
    if (!wraps) return;
    coordinates_[axis] = 0;
  }
}

}  // namespace strew
