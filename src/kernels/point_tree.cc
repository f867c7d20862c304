#include "kernels/point_tree.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/threads.h"
#include "kernels/copy.h"
#include "kernels/lane_bits.h"

namespace strew {
namespace {

constexpr Full<double> kDoubles;
using Doubles = hn::Vec<Full<double>>;

HWY_INLINE Doubles Splat(double value) { return hn::Set(kDoubles, value); }

// The least and greatest of `count` values, a multiple of a vector, that are not NaN.
template <class T>
HWY_INLINE std::pair<T, T> RangeOf(const T* lows, const T* highs, size_t count) {
  const Full<T> d;
  auto least = hn::Inf(d);
  auto greatest = hn::Neg(least);
  for (size_t at = 0; at < count; at += kLanes<T>) {
    const auto low = hn::LoadU(d, lows + at);
    const auto high = hn::LoadU(d, highs + at);
    least = hn::IfThenElse(hn::Lt(low, least), low, least);
    greatest = hn::IfThenElse(hn::Gt(high, greatest), high, greatest);
  }
  return {hn::ReduceMin(d, least), hn::ReduceMax(d, greatest)};
}

}  // namespace

PointTree::PointTree(Points points)
    : points_(std::move(points)), axes_(std::max<size_t>(points_.width(), 2)) {
  points_.Arrange(kLeafPoints);
  const size_t leaves = (points_.count() + kLeafPoints - 1) / kLeafPoints;
  for (size_t level = kChildren; level < leaves; level *= kChildren) first_leaf_ += level;
  const size_t size = SizeOf(points_.dtype());
  boxes_ = Buffer::Allocate(uint64_t{first_leaf_} * 2 * axes_ * kChildren * size);
  leaves_ = Buffer::Allocate(uint64_t{leaves} * (axes_ + 1) * kLeafPoints * size);
  lowest_rows_ = Buffer::Of<uint32_t>(FirstChild(first_leaf_));
  FillElements(lowest_rows_.data(), kSkipped, sizeof(uint32_t), FirstChild(first_leaf_));
  points_.dtype() == DType::kFloat32 ? Fill<float>(leaves) : Fill<double>(leaves);
}

template <class T>
void PointTree::Fill(size_t leaves) {
  for (size_t node = first_leaf_; node < first_leaf_ + leaves; ++node) FillLeaf<T>(node);
  // Each level is measured before the one above it. Only the last parent can have empty children.
  for (size_t first = first_leaf_, count = std::max<size_t>(leaves, 1); first > 0;
       first /= kChildren) {
    count = (count + kChildren - 1) / kChildren;
    for (size_t node = first; node < first + count * kChildren; ++node) MeasureChild<T>(node);
  }
}

template <class T>
void PointTree::FillLeaf(size_t node) {
  const std::span<const uint32_t> rows = RowsOfLeaf(node);
  const T* const points =
      points_.coordinates<T>() + (node - first_leaf_) * kLeafPoints * Points::kMostAxes;
  T* const leaf = Leaf<T>(node, axes_);
  for (size_t axis = 0; axis < axes_; ++axis) {
    bool has_small = false;
    for (size_t at = 0; at < kLeafPoints; ++at) {
      const T value = at < rows.size() ? points[at * Points::kMostAxes + axis] : NAN;
      leaf[axis * kLeafPoints + at] = value;
      if (IsSmall(value) && value != 0) has_small = true;
    }
    has_small_[axis] = has_small_[axis] || has_small;
  }
  uint32_t lowest = kSkipped;
  for (size_t at = 0; at < kLeafPoints; ++at) {
    const uint32_t row = at < rows.size() ? rows[at] : kSkipped;
    const hwy::MakeUnsigned<T> bits = row;
    std::memcpy(leaf + axes_ * kLeafPoints + at, &bits, sizeof bits);
    lowest = std::min(lowest, row);
  }
  lowest_rows_.data<uint32_t>()[node] = lowest;
}

// Writes the box of `node` into its parent.
template <class T>
void PointTree::MeasureChild(size_t node) {
  const size_t parent = (node - 1) / kChildren;
  T* const box = Boxes<T>(parent, axes_) + (node - 1) % kChildren;
  for (size_t axis = 0; axis < axes_; ++axis) {
    std::pair<T, T> range{INFINITY, -INFINITY};
    if (LowestRow(node) != kSkipped && node >= first_leaf_) {
      const T* const values = Leaf<T>(node, axes_) + axis * kLeafPoints;
      range = RangeOf(values, values, kLeafPoints);
    } else if (LowestRow(node) != kSkipped) {
      const T* const lows = Boxes<T>(node, axes_) + axis * kChildren;
      range = RangeOf(lows, lows + axes_ * kChildren, kChildren);
    }
    box[axis * kChildren] = range.first;
    box[(axes_ + axis) * kChildren] = range.second;
  }
  lowest_rows_.data<uint32_t>()[parent] = std::min(LowestRow(parent), LowestRow(node));
}

std::span<const uint32_t> PointTree::RowsOfLeaf(size_t node) const {
  const auto rest = points_.rows().subspan((node - first_leaf_) * kLeafPoints);
  return rest.first(std::min(rest.size(), kLeafPoints));
}

uint32_t PointTree::BoundChildren(size_t node, Metric metric, const double* query,
                                  double* bounds) const {
  const bool is_wide = points_.dtype() == DType::kFloat64;
  // Far more than the rounding of a score, relative to its terms; and the least number above 0.
  const Doubles rounding = Splat(is_wide ? 0x1p-47 : 0x1p-19);
  const Doubles underflow = Splat(is_wide ? 0x1p-1072 : 0x1p-147);
  const Doubles zero = hn::Zero(kDoubles);
  const auto load = [&](size_t at) {
    if (is_wide) return hn::LoadU(kDoubles, Boxes<double>(node, axes_) + at);
    return hn::PromoteTo(kDoubles, hn::LoadU(hn::Full64<float>(), Boxes<float>(node, axes_) + at));
  };
  uint32_t single_places = 0;
  for (size_t child = 0; child < kChildren; child += 2) {
    Doubles sum = zero;
    Doubles peak = zero;  // The greatest size of any term of `sum`, or for a distance of its root.
    uint32_t is_single = 3;
    for (size_t axis = 0; axis < axes_; ++axis) {
      const Doubles low = load(axis * kChildren + child);
      const Doubles high = load((axes_ + axis) * kChildren + child);
      const Doubles own = Splat(query[axis]);
      is_single &= LaneBits(kDoubles, hn::Eq(low, high));
      if (metric == Metric::kDot) {
        sum += (query[axis] < 0 ? low : high) * own;
        peak = hn::Max(peak, hn::Max(hn::Abs(low * own), hn::Abs(high * own)));
      } else {
        const Doubles gap = hn::Max(hn::Max(low - own, own - high), zero);
        sum += gap * gap;
        peak = hn::Max(peak, gap);
      }
    }
    const Doubles slack = hn::IfThenElseZero(hn::Gt(peak, zero), peak * rounding + underflow);
    Doubles bound = sum + slack;
    if (metric == Metric::kCosine) {
      bound = Splat(1) + rounding - sum * Splat(0.5);
    } else if (metric == Metric::kL2) {
      // Where the squares are out of range, the gap along one axis still bounds the distance.
      const auto is_in_range = hn::And(hn::Gt(sum, Splat(0x1p-900)), hn::Lt(sum, Splat(0x1p900)));
      bound = slack - hn::IfThenElse(is_in_range, hn::Sqrt(sum), peak);
    }
    // An overflow leaves nothing known.
    hn::StoreU(hn::IfThenElse(hn::IsNaN(bound), hn::Inf(kDoubles), bound), kDoubles,
               bounds + child);
    single_places |= is_single << child;
  }
  return single_places;
}

}  // namespace strew
