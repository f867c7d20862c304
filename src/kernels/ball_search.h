// The quick way to search a PointTree by distance: collect every point in a ball, and sort them.
// Nothing in that depends on a comparison that the processor would have to predict.
//
// To find the k nearest points, it guesses a ball that holds a few more than k, from the query
// before. So it works best if each query is near the last. The guesses change only the speed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/function_ref.h"
#include "kernels/matches.h"
#include "kernels/point_tree.h"

namespace strew {

// One thread's search for a series of queries.
class BallSearch {
 public:
  using RowTest = FunctionRef<bool(uint32_t row)>;

  // Each query gets its `limit` nearest points within `radius`, which may be infinite.
  BallSearch(const PointTree& tree, double radius, size_t limit);

  // Fills `matches`, with exactly the scores of a scan, leaving out rows that fail `allows` if that
  // is given. `query` has no NaN, and has the tree's dtype and width. Returns false, and leaves
  // `matches` alone, if this way does not suit the query.
  bool Find(const void* query, const RowTest* allows, Matches& matches);

  // Corrects the guess from the matches that were found in some other way.
  void Learn(const Matches& matches);

 private:
  static constexpr size_t kMostLeaves = 128;
  static constexpr size_t kMostPoints = kMostLeaves * PointTree::kLeafPoints;
  static constexpr size_t kUnsuited = SIZE_MAX;

  template <class T>
  bool FindAs(const T* query, const RowTest* allows, Matches& matches);
  template <class T, size_t kAxes>
  size_t Collect(const T* query, T greatest_square);
  template <class T>
  void Sort(size_t count);

  const PointTree& tree_;
  size_t limit_;
  double greatest_square_;  // That of a distance within the radius.
  double guess_;            // A squared radius, or infinity if there is no guess.
  double aim_;              // How many points the guessed ball should hold.
  size_t most_leaves_;
  size_t most_points_;

  // Scratch space. The first three hold values of the size of the tree's dtype.
  uint64_t queue_[2 * kMostLeaves + PointTree::kChildren];
  double squares_[kMostPoints + 8];
  uint64_t rows_[kMostPoints + 8];
  Hit sorted_[kMostPoints];
};

}  // namespace strew
