#include "kernels/ball_search.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/tuning.h"
#include "kernels/lane_bits.h"

namespace strew {
namespace {

// Past this, a scan computes a squared distance again, with scaling.
template <class T>
constexpr double kGreatestPlainSquare = sizeof(T) == 4 ? 0x1p120 : 0x1p390;

// The greatest number whose rounded square root is at most `radius`.
template <class T>
double GreatestSquare(double radius) {
  if (radius * radius > kGreatestPlainSquare<T>) return INFINITY;
  auto square = static_cast<T>(radius * radius);
  while (std::sqrt(square) > radius) square = std::nextafter(square, T{0});
  for (T next; std::sqrt(next = std::nextafter(square, T{INFINITY})) <= radius;) square = next;
  return square;
}

// The sum of the squares of `difference(axis)`, in the order in which a scan adds them.
template <size_t kAxes, class Difference>
HWY_INLINE auto SumOfSquares(const Difference& difference) {
  const auto square = [&](size_t axis) __attribute__((always_inline)) {
    const auto own = difference(axis);
    return own * own;
  };
  if constexpr (kAxes == 2) return square(0) + square(1);
  if constexpr (kAxes == 3) return (square(0) + square(2)) + square(1);
  if constexpr (kAxes == 4) return (square(0) + square(2)) + (square(1) + square(3));
}

// Moves the lanes whose bits are set to the front.
template <class Vector>
HWY_INLINE Vector Compress(Vector vector, uint32_t bits) {
  const uint8_t bytes[8] = {static_cast<uint8_t>(bits)};
  return hn::CompressBits(vector, bytes);
}

}  // namespace

BallSearch::BallSearch(const PointTree& tree, double radius, size_t limit)
    : tree_(tree),
      limit_(limit),
      greatest_square_(tree.points().dtype() == DType::kFloat32 ? GreatestSquare<float>(radius)
                                                                : GreatestSquare<double>(radius)),
      guess_(INFINITY),
      // The number of points in a ball varies by about its square root.
      aim_(static_cast<double>(limit) +
           tuning::kSpareDeviations * std::sqrt(static_cast<double>(limit)) + 1),
      most_leaves_(std::min(kMostLeaves, tuning::kLeavesPerBall + limit)),
      most_points_(tuning::kMostHitsToRank + 4 * std::min(limit, kMostPoints)) {}

// Fills `squares_` and `rows_` with the points in a ball, and returns their number; or kUnsuited if
// it touches too many leaves. A box's squared distance is rounded as those of its points are, so it
// is never the greater.
template <class T, size_t kAxes>
HWY_NOINLINE size_t BallSearch::Collect(const T* query, T greatest_square) {
  using Bits = hwy::MakeUnsigned<T>;
  constexpr size_t kChildren = PointTree::kChildren;
  constexpr size_t kLeafPoints = PointTree::kLeafPoints;
  const Full<T> d;
  const Full<Bits> du;
  const auto greatest = hn::Set(d, greatest_square);
  hn::Vec<Full<T>> centre[kAxes];
#pragma clang loop unroll(full)
  for (size_t axis = 0; axis < kAxes; ++axis) centre[axis] = hn::Set(d, query[axis]);

  // A breadth-first walk, after which the queue holds only leaves.
  auto* next = reinterpret_cast<Bits*>(queue_);
  Bits* end = next;
  const Bits* const last = next + 2 * most_leaves_;
  const size_t first_leaf = tree_.first_leaf();
  const T* const all_boxes = tree_.Boxes<T>(0, kAxes);
  for (*end++ = 0; next != end && *next < first_leaf; ++next) {
    if (end > last) return kUnsuited;
    const auto node = static_cast<size_t>(*next);
    const T* const boxes = all_boxes + node * 2 * kAxes * kChildren;
#pragma clang loop unroll(full)
    for (size_t child = 0; child < kChildren; child += kLanes<T>) {
      const auto squares = SumOfSquares<kAxes>([&](size_t axis) __attribute__((always_inline)) {
        const auto low = hn::LoadU(d, boxes + axis * kChildren + child);
        const auto high = hn::LoadU(d, boxes + (kAxes + axis) * kChildren + child);
        return hn::Max(hn::Min(centre[axis], high), low) - centre[axis];
      });
      const uint32_t near = LaneBits(d, hn::Le(squares, greatest));
      hn::StoreU(Compress(Ramp(du, PointTree::FirstChild(node) + child), near), du, end);
      end += std::popcount(near);
    }
  }
  if (static_cast<size_t>(end - next) > most_leaves_) return kUnsuited;

  auto* const found_squares = reinterpret_cast<T*>(squares_);
  auto* const found_rows = reinterpret_cast<Bits*>(rows_);
  const T* const leaves = tree_.Leaf<T>(first_leaf, kAxes);
  size_t count = 0;
  for (; next != end; ++next) {
    const T* const leaf =
        leaves + (static_cast<size_t>(*next) - first_leaf) * (kAxes + 1) * kLeafPoints;
#pragma clang loop unroll(full)
    for (size_t at = 0; at < kLeafPoints; at += kLanes<T>) {
      const auto squares = SumOfSquares<kAxes>([&](size_t axis) __attribute__((always_inline)) {
        return hn::LoadU(d, leaf + axis * kLeafPoints + at) - centre[axis];
      });
      const uint32_t inside = LaneBits(d, hn::Le(squares, greatest));
      const auto rows = hn::BitCast(du, hn::LoadU(d, leaf + kAxes * kLeafPoints + at));
      hn::StoreU(Compress(squares, inside), d, found_squares + count);
      hn::StoreU(Compress(rows, inside), du, found_rows + count);
      count += std::popcount(inside);
    }
  }
  return count;
}

// Sorts the collected points into `sorted_`.
template <class T>
void BallSearch::Sort(size_t count) {
  const Full<T> d;
  auto* const distances = reinterpret_cast<T*>(squares_);
  const auto* const rows = reinterpret_cast<const hwy::MakeUnsigned<T>*>(rows_);
  for (size_t at = 0; at < count; at += kLanes<T>)
    hn::StoreU(hn::Sqrt(hn::LoadU(d, distances + at)), d, distances + at);
  const auto hit_at = [&](size_t at) {
    return Hit{-distances[at], static_cast<uint32_t>(rows[at])};
  };
  if constexpr (sizeof(T) == sizeof(float)) {
    uint32_t ranks[tuning::kMostHitsToRank + 8];
    if (count <= tuning::kMostHitsToRank && RankKeys(distances, count, ranks)) {
      for (size_t at = 0; at < count; ++at) sorted_[ranks[at]] = hit_at(at);
      return;
    }
  }
  for (size_t at = 0; at < count; ++at) sorted_[at] = hit_at(at);
  SortHits({sorted_, count});
}

template <class T>
bool BallSearch::FindAs(const T* query, const RowTest* allows, Matches& matches) {
  T centre[Points::kMostAxes] = {};
  for (size_t axis = 0; axis < tree_.points().width(); ++axis) centre[axis] = query[axis];
  if (!tree_.HasNoTinyDistances(centre)) return false;
  for (int attempt = 0; attempt < tuning::kBallsToTry; ++attempt) {
    const double square = std::min(guess_, greatest_square_);
    if (square > kGreatestPlainSquare<T>) return false;
    const auto rounded = static_cast<T>(square);
    size_t count = tree_.axes() == 3   ? Collect<T, 3>(centre, rounded)
                   : tree_.axes() == 2 ? Collect<T, 2>(centre, rounded)
                                       : Collect<T, 4>(centre, rounded);
    if (count > most_points_) return false;
    if (allows != nullptr) {
      auto* const squares = reinterpret_cast<T*>(squares_);
      auto* const rows = reinterpret_cast<hwy::MakeUnsigned<T>*>(rows_);
      const size_t found = std::exchange(count, 0);
      for (size_t at = 0; at < found; ++at) {
        squares[count] = squares[at];
        rows[count] = rows[at];
        count += (*allows)(static_cast<uint32_t>(rows[at])) ? 1 : 0;
      }
    }
    const bool is_whole = square == greatest_square_;
    if (is_whole || count >= limit_) {
      Sort<T>(count);
      const size_t kept = std::min(count, limit_);
      // A point just outside a guessed ball could tie with one on its edge, once both are rounded.
      const double farthest = is_whole ? 0 : sorted_[kept - 1].score;
      if (farthest * farthest <= square * (1 - 0x1p-20)) {
        if (Hit* const hits = matches.PlaceSorted(kept)) {
          for (size_t at = 0; at < kept; ++at) hits[at] = sorted_[at];
        }
        // The ball grows a little if it held less than the aim, and shrinks if it held more.
        const auto held = static_cast<double>(count);
        guess_ = square * (3 * aim_ + held) / (2 * aim_ + 2 * held);
        return true;
      }
    }
    guess_ = square * (count * 2 >= limit_ ? 1.6 : 3);
  }
  return false;
}

bool BallSearch::Find(const void* query, const RowTest* allows, Matches& matches) {
  if (tree_.points().dtype() == DType::kFloat32)
    return FindAs(static_cast<const float*>(query), allows, matches);
  return FindAs(static_cast<const double*>(query), allows, matches);
}

void BallSearch::Learn(const Matches& matches) {
  guess_ = 1.5 * matches.bar().score * matches.bar().score;
}

}  // namespace strew
