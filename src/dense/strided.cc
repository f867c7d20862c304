#include "dense/strided.h"

#include <utility>

#include "core/threads.h"
#include "kernels/copy.h"

namespace strew {

void FollowPart(const Shape& part, Walk& walk) {
  walk.Follow(1, part);
  walk.Merge();
}

void CopyStrided(Walk walk, int from, const uint8_t* source, uint8_t* out, size_t size) {
  if (walk.Count() == 0) return;
  const int to = 1 - from;
  size_t item_bytes = size;
  // If the last axis is contiguous on both sides, each run along it is copied as one item.
  if (walk.strides[0][walk.rank - 1] == 1 && walk.strides[1][walk.rank - 1] == 1) {
    item_bytes *= walk.dims[--walk.rank];
  }
  // The kernel copies a plane of two axes at a time: the last axis, and the other axis with the
  // smallest stride in the source. `take` removes an axis from the walk, which then visits the
  // planes.
  const auto take = [&](int axis) {
    if (axis < 0) return CopyAxis{1, 0, 0};
    return CopyAxis{std::exchange(walk.dims[axis], 1), walk.strides[from][axis] * size,
                    walk.strides[to][axis] * size};
  };
  int nearest = walk.rank - 2;
  for (int axis = 0; axis < walk.rank - 2; ++axis) {
    if (walk.strides[from][axis] < walk.strides[from][nearest]) nearest = axis;
  }
  const CopyAxis columns = take(walk.rank - 1);
  const CopyAxis rows = take(nearest);
  const auto copy_planes = [&](size_t begin, size_t end) {
    WalkCursor cursor(walk, walk.rank, begin);
    for (size_t plane = begin; plane < end; ++plane, cursor.Advance()) {
      CopyPlane(out + static_cast<ptrdiff_t>(cursor.offset(to) * size),
                source + static_cast<ptrdiff_t>(cursor.offset(from) * size), rows, columns,
                item_bytes);
    }
  };
  ParallelFor(walk.Count(), uint64_t{rows.count} * columns.count * item_bytes, copy_planes);
}

Tensor SwapAxes(const Tensor& x, size_t outer, size_t a, size_t b, size_t inner) {
  if (a == 1 || b == 1 || x.size() == 0) return x;
  Walk walk{4,
            {outer, b, a, inner},
            {{a * b * inner, inner, b * inner, 1}, {a * b * inner, a * inner, inner, 1}}};
  walk.Merge();
  Tensor swapped = Tensor::Allocate(x.dtype, x.shape);
  CopyStrided(walk, 0, x.data(), swapped.data(), SizeOf(x.dtype));
  return swapped;
}

void TakePart(const Tensor& whole, const Walk& walk, size_t offset, Tensor& part) {
  if (walk.rank == 1 && walk.strides[0][0] == 1 && walk.dims[0] == whole.size()) {
    part.storage = whole.storage;
    return;
  }
  const size_t size = SizeOf(whole.dtype);
  CopyStrided(walk, 0, whole.data() + offset * size, part.Writable().data(), size);
}

}  // namespace strew
