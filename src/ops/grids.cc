#include "ops/grids.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.h"
#include "dense/map.h"

namespace strew {
namespace {

using enum Attr;

void CheckRange(int axis, int64_t bins, double low, double high) {
  if (!(low < high) || !std::isfinite(high - low)) {
    Fail(Code::kArgument, "the range of axis {} must be finite, with low below high", axis);
  }
  // With bins at least this wide, rounding cannot move an edge by as much as half a bin.
  const double least_step = std::max(std::max(-low, high) * 0x1p-48, 0x1p-1000);
  if ((high - low) / static_cast<double>(bins) < least_step) {
    Fail(Code::kArgument, "the range of axis {} is too narrow for {} bins", axis, bins);
  }
}

int64_t BinsOf(const Attrs& attrs, int axis) {
  const int64_t bins = attrs.List(kBins)[attrs.Flag(kLoneBins) ? 0 : axis];
  if (bins < 1) Fail(Code::kArgument, "axis {} has {} bins, but needs at least 1", axis, bins);
  return bins;
}

GridAxis EvenAxis(const Attrs& attrs, int axis) {
  const Dims& ends = attrs.List(kRange);
  const int first = attrs.Flag(kLoneRange) ? 0 : 2 * axis;
  const auto low = std::bit_cast<double>(ends[first]);
  const auto high = std::bit_cast<double>(ends[first + 1]);
  const int64_t bins = BinsOf(attrs, axis);
  CheckRange(axis, bins, low, high);
  return {low, high, static_cast<uint32_t>(bins)};
}

// The number of axes that the attributes and edges are for, or kUnknown if they serve any.
int64_t ListedAxes(const Attrs& attrs, const Tensor* edges) {
  if (attrs.Has(kBins) && !attrs.Flag(kLoneBins)) return attrs.List(kBins).rank();
  if (edges != nullptr) return edges->rank() == 2 ? edges->shape[0] : kUnknown;
  return attrs.Flag(kLoneRange) ? kUnknown : attrs.List(kRange).rank() / 2;
}

void PlanEvenAxes(const Shape& points, const Attrs& attrs, int rank, Shape& shape) {
  const int counts = attrs.List(kBins).rank();
  const int ends = attrs.List(kRange).rank();
  if (counts != (attrs.Flag(kLoneBins) ? 1 : rank) ||
      ends != (attrs.Flag(kLoneRange) ? 2 : 2 * rank)) {
    Fail(Code::kShape,
         "points of shape {} need a count in bins and a pair in range for each axis, but got {} "
         "and {}",
         points, counts, ends / 2);
  }
  for (int axis = 0; axis < rank; ++axis) {
    EvenAxis(attrs, axis);
    shape.Append(BinsOf(attrs, axis));
  }
}

void PlanAxesWithEdges(const Shape& points, const Attrs& attrs, const Tensor& edges, int rank,
                       Shape& shape) {
  const int64_t listed = ListedAxes(attrs, &edges);
  if (!SizesAgree(listed, rank)) {
    Fail(Code::kShape, "points of shape {} need edges for each axis, but got them for {}", points,
         listed);
  }
  const int64_t length = edges.shape[edges.rank() - 1];
  if (!attrs.Has(kBins)) {
    if (length != kUnknown && length < 2)
      Fail(Code::kArgument, "an axis needs at least 2 edges, but has {}", length);
    for (int axis = 0; axis < rank; ++axis)
      shape.Append(length == kUnknown ? kUnknown : length - 1);
    return;
  }
  int64_t total = 0;
  const bool has_counts = !attrs.Flag(kLoneBins) && edges.rank() == 1;
  for (int axis = 0; has_counts && axis < rank; ++axis) {
    shape.Append(BinsOf(attrs, axis));
    total += std::min(shape[axis], kMaxDim) + 1;
  }
  if (!has_counts || !SizesAgree(total, length)) {
    Fail(Code::kArgument,
         "edges has shape {}; beside it, bins must list how many bins of it each axis has",
         edges.shape);
  }
}

}  // namespace

bool PlanGrid(const Shape& points, const Attrs& attrs, const Tensor* edges, Shape& shape) {
  if (edges != nullptr && attrs.Has(kRange))
    Fail(Code::kArgument, "it takes either bins and range, or edges");
  if (edges == nullptr && !(attrs.Has(kBins) && attrs.Has(kRange))) {
    Fail(Code::kArgument, "{} is undefined, but it needs either bins and range, or edges",
         attrs.Has(kBins) ? "range" : "bins");
  }
  if (edges != nullptr && edges->rank() != 1 && edges->rank() != 2) {
    Fail(Code::kShape, "edges has shape {}, but must be a list, or a list for each axis",
         edges->shape);
  }
  const int64_t coordinates = points.rank() == 1 ? 1 : points.rank() == 2 ? points[1] : 0;
  if (coordinates != kUnknown && (coordinates < 1 || coordinates > kMostGridAxes)) {
    Fail(Code::kShape, "points has shape {}, but must be [n], or [n, d] with d from 1 to {}",
         points, kMostGridAxes);
  }
  const int64_t known = KnownOf(coordinates, ListedAxes(attrs, edges));
  if (known == kUnknown) return false;
  const auto rank = static_cast<int>(std::clamp<int64_t>(known, 1, kMostGridAxes));
  if (edges != nullptr) {
    PlanAxesWithEdges(points, attrs, *edges, rank, shape);
  } else {
    PlanEvenAxes(points, attrs, rank, shape);
  }
  CheckShape(shape);
  if (shape.IsKnown()) CheckShape({static_cast<int64_t>(shape.Count())});  // A cell is an int32.
  return true;
}

PlannedGrid::PlannedGrid(const Shape& points, const Attrs& attrs, const Tensor* edges) {
  Shape shape;
  PlanGrid(points, attrs, edges, shape);
  rank = shape.rank();
  size = static_cast<uint32_t>(shape.Count());
  if (edges == nullptr) {
    for (int axis = 0; axis < rank; ++axis) axes[axis] = EvenAxis(attrs, axis);
    return;
  }
  edges_ = Cast(*edges, DType::kFloat64);
  const bool are_shared = ListedAxes(attrs, edges) == kUnknown;
  const double* own = edges_.data<double>();
  for (int axis = 0; axis < rank; ++axis) {
    const auto bins = static_cast<uint32_t>(shape[axis]);
    for (size_t at = 0; at < bins; ++at) {
      if (own[at] <= own[at + 1]) continue;
      Fail(Code::kArgument, "the edges of axis {} must ascend, with no NaN, but {} and {} do not",
           axis, Format("edges[{}]", at), Format("edges[{}]", at + 1));
    }
    axes[axis] = {own[0], own[bins], bins, own};
    if (!are_shared) own += bins + 1;
  }
}

}  // namespace strew
