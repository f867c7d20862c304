// A k-d tree of points in up to four dimensions, laid out for vectors.
//
// A node holds the bounding boxes of its children, and a leaf its points, one axis after another.
// The tree is complete and filled from the left, so it needs no pointers: the root is node 0, and
// the children of node n are the kChildren from n * kChildren + 1 on.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/buffer.h"
#include "core/indexing.h"
#include "kernels/points.h"

namespace strew {

class PointTree {
 public:
  static constexpr size_t kChildren = 16;
  static constexpr size_t kLeafPoints = 16;

  explicit PointTree(Points points);

  const Points& points() const { return points_; }
  // The axes that are stored. Points on a line get a second one, of zeros, to save on kernels.
  size_t axes() const { return axes_; }

  static size_t FirstChild(size_t node) { return node * kChildren + 1; }
  // The nodes from this one on are the leaves.
  size_t first_leaf() const { return first_leaf_; }
  // The lowest row under a node, or kSkipped if it is empty.
  uint32_t LowestRow(size_t node) const { return lowest_rows_.data<uint32_t>()[node]; }
  std::span<const uint32_t> RowsOfLeaf(size_t node) const;

  // [2, axes, kChildren]: the least coordinates in each child, and then the greatest. An empty
  // child is infinitely far from everything.
  template <class T>
  T* Boxes(size_t node, size_t axes) const {
    return boxes_.data<T>() + node * 2 * axes * kChildren;
  }
  // [axes + 1, kLeafPoints]: the coordinates, and then the rows as integers of the same size. A
  // place without a point has NaN.
  template <class T>
  T* Leaf(size_t node, size_t axes) const {
    return leaves_.data<T>() + (node - first_leaf_) * (axes + 1) * kLeafPoints;
  }

  // Gives each child of `node` a number that no score of its points exceeds, however that was
  // rounded. For a cosine, the tree's points and `query` must be directions. Returns a bit for each
  // child whose points all lie in one place.
  uint32_t BoundChildren(size_t node, Metric metric, const double* query, double* bounds) const;

  // Whether the square of every distance from `query` to a point is either exactly 0 or too large
  // to have lost digits to underflow.
  template <class T>
  bool HasNoTinyDistances(const T* query) const {
    for (size_t axis = 0; axis < axes_; ++axis) {
      if (IsSmall(query[axis]) && (query[axis] != 0 || has_small_[axis])) return false;
    }
    return true;
  }

 private:
  // Two different numbers are at least 2^-49 apart unless both are small; in float64, 2^-193.
  static bool IsSmall(float value) { return std::abs(value) < 0x1p-25F; }
  static bool IsSmall(double value) { return std::abs(value) < 0x1p-140; }

  template <class T>
  void Fill(size_t leaves);
  template <class T>
  void FillLeaf(size_t node);
  template <class T>
  void MeasureChild(size_t node);

  Points points_;
  size_t axes_;
  size_t first_leaf_ = 1;
  bool has_small_[Points::kMostAxes] = {};  // Whether any coordinate is small, but not 0.
  Buffer boxes_;
  Buffer leaves_;
  Buffer lowest_rows_;
};

}  // namespace strew
