#include "kernels/points.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/threads.h"
#include "kernels/simd.h"

namespace strew {
namespace {

constexpr size_t kAxes = Points::kMostAxes;

// A run of points that is being arranged.
template <class T>
struct Cell {
  static constexpr Full<T> kTag{};

  T* coordinates;
  uint32_t* rows;
  size_t count;

  Cell Part(size_t begin, size_t end) const {
    return {coordinates + begin * kAxes, rows + begin, std::min(end, count) - begin};
  }

  // Moves the points that are below `cut` along `axis` to the front, and returns their number. It
  // swaps every point, since a branch on the comparison could not be predicted.
  HWY_NOINLINE size_t Partition(size_t axis, T cut) const {
    T* front = coordinates;
    uint32_t* front_row = rows;
    T* point = coordinates;
    for (uint32_t *row = rows, *const end = rows + count; row != end; ++row, point += kAxes) {
      const size_t is_below = point[axis] < cut ? 1 : 0;
#pragma clang loop unroll(full)
      for (size_t at = 0; at < kAxes; at += kLanes<T>) {
        const auto moved = hn::LoadU(kTag, point + at);
        hn::StoreU(hn::LoadU(kTag, front + at), kTag, point + at);
        hn::StoreU(moved, kTag, front + at);
      }
      std::swap(*row, *front_row);
      front += is_below * kAxes;
      front_row += is_below;
    }
    return static_cast<size_t>(front_row - rows);
  }

  void Measure(T* low, T* high) const {
#pragma clang loop unroll(full)
    for (size_t at = 0; at < kAxes; at += kLanes<T>) {
      auto least = hn::LoadU(kTag, coordinates + (count - 1) * kAxes + at);
      auto greatest = least;
      for (size_t i = 0; i + 1 < count; i += 2) {
        const auto first = hn::LoadU(kTag, coordinates + i * kAxes + at);
        const auto second = hn::LoadU(kTag, coordinates + (i + 1) * kAxes + at);
        least = hn::Min(least, hn::Min(first, second));
        greatest = hn::Max(greatest, hn::Max(first, second));
      }
      hn::StoreU(least, kTag, low + at);
      hn::StoreU(greatest, kTag, high + at);
    }
  }

  // Moves the `wanted` lowest points along the longest axis to the front. This is quickselect.
  HWY_NOINLINE void Cut(size_t wanted) const {
    T lows[kAxes];
    T highs[kAxes];
    Measure(lows, highs);
    size_t axis = 0;
    for (size_t other = 1; other < kAxes; ++other) {
      if (highs[other] - lows[other] > highs[axis] - lows[axis]) axis = other;
    }
    T low = lows[axis];
    T high = highs[axis];
    uint32_t random = 1;
    size_t begin = 0;
    size_t end = count;
    for (int round = 0; begin < wanted && wanted < end && low < high; ++round) {
      const Cell part = Part(begin, end);
      T cut = 0;
      if (round < tuning::kCutsToInterpolate) {
        // Suppose that the points are evenly spread. A later cut aims twice as far from the nearer
        // end, so that the wanted place is likely to be in the small part.
        T share = static_cast<T>(wanted - begin) / static_cast<T>(part.count);
        if (round > 0) share = std::clamp<T>(0.5, 2 * share - 1, 2 * share);
        cut = low * (1 - share) + high * share;
      } else {
        random = random * 1664525 + 1013904223;
        cut = part.coordinates[static_cast<size_t>(uint64_t{random} * part.count >> 32) * kAxes +
                               axis];
        // A cut at the lowest value would move nothing. This one splits off the points at it.
        if (cut <= low) cut = std::nextafter(low, high);
      }
      const size_t middle = begin + part.Partition(axis, cut);
      if (middle <= wanted) {
        begin = middle;
        low = cut;
      } else {
        end = middle;
        high = std::nextafter(cut, low);
      }
    }
  }

  // Cuts a cell that has room for `size` points, and then its halves, down to cells of `least`.
  void Arrange(size_t size, size_t least) const {
    if (size <= least) return;
    const size_t half = size / 2;
    if (count > half) {
      Cut(half);
      Part(half, size).Arrange(half, least);
    }
    Part(0, half).Arrange(half, least);
  }
};

// The large cells are cut one level at a time, so that threads can share each level. A cell that
// fits the cache is finished at once.
template <class T>
void ArrangeAll(const Cell<T>& all, size_t least) {
  for (size_t size = std::bit_ceil(all.count); size > least;) {
    const size_t next = size > tuning::kPointsInCache ? size / 2 : least;
    ParallelFor((all.count + size - 1) / size, uint64_t{size} * tuning::kBytesPerCutPoint,
                [&](size_t cell, size_t end) {
                  for (; cell < end; ++cell)
                    all.Part(cell * size, (cell + 1) * size).Arrange(size, next);
                });
    size = next;
  }
}

}  // namespace

Points::Points(DType dtype, size_t width, size_t capacity)
    : dtype_(dtype),
      width_(width),
      capacity_(capacity),
      coordinates_(Buffer::Allocate(uint64_t{capacity} * kAxes * SizeOf(dtype))),
      rows_(Buffer::Of<uint32_t>(capacity)) {}

template <class T>
void Points::AppendAs(const T* points, const uint32_t* rows, size_t count, bool as_directions) {
  const Full<T> d;
  for (size_t i = 0; i < count; ++i, points += width_) {
    T* const point = coordinates_.data<T>() + count_ * kAxes;
    bool is_finite = true;
    bool has_nan = false;
#pragma clang loop unroll(full)
    for (size_t at = 0; at < kAxes; at += kLanes<T>) {
      const auto own = hn::IfThenElseZero(FirstLanes(d, width_ - std::min(at, width_)),
                                          hn::LoadU(d, points + at));
      hn::StoreU(own, d, point + at);
      is_finite = is_finite && hn::AllTrue(d, hn::Lt(hn::Abs(own), hn::Inf(d)));
      has_nan = has_nan || !hn::AllTrue(d, hn::Eq(own, own));
    }
    if (is_finite) {
      rows_.data<uint32_t>()[count_++] = rows[i];
    } else if (!has_nan) {
      rows_.data<uint32_t>()[capacity_ - ++infinite_count_] = rows[i];
    }
    if (!is_finite || !as_directions) continue;
    double direction[kAxes];
    std::copy_n(point, kAxes, direction);
    ToDirection(direction);
    for (size_t axis = 0; axis < kAxes; ++axis) point[axis] = static_cast<T>(direction[axis]);
  }
}

void Points::Append(const void* points, const uint32_t* rows, size_t count, bool as_directions) {
  if (dtype_ == DType::kFloat32)
    return AppendAs(static_cast<const float*>(points), rows, count, as_directions);
  AppendAs(static_cast<const double*>(points), rows, count, as_directions);
}

void Points::Arrange(size_t least) {
  auto* const rows = rows_.data<uint32_t>();
  if (dtype_ == DType::kFloat32)
    return ArrangeAll<float>({coordinates_.data<float>(), rows, count_}, least);
  ArrangeAll<double>({coordinates_.data<double>(), rows, count_}, least);
}

void ToDirection(double* point) {
  double peak = 0;
  for (size_t axis = 0; axis < kAxes; ++axis) peak = std::max(peak, std::abs(point[axis]));
  if (peak == 0) return;
  // Dividing by the largest coordinate first keeps the squares in range.
  double square = 0;
  for (size_t axis = 0; axis < kAxes; ++axis) {
    point[axis] /= peak;
    square += point[axis] * point[axis];
  }
  for (size_t axis = 0; axis < kAxes; ++axis) point[axis] /= std::sqrt(square);
}

}  // namespace strew
