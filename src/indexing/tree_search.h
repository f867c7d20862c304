// The search of a table of up to four dimensions for many queries. It sorts the rows into a k-d
// tree, and scores only the leaves that can hold a match. The results are exactly those of a scan.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "indexing/row_scanner.h"
#include "kernels/ball_search.h"
#include "kernels/point_tree.h"

namespace strew {

class TreeSearch {
 public:
  static constexpr size_t kMostQueries = 256;

  // Whether building a tree of `rows` repays itself over so many `queries`.
  static bool IsWorthBuilding(const Search& search, size_t rows, size_t queries);

  // The tree has the rows that the filter passes for all queries. Threads may search it at once, if
  // each names a different `task` below `tasks`.
  TreeSearch(const Search& search, size_t limit, size_t tasks);

  // All the queries, as uint32, in an order where each is near the one before.
  Buffer OrderQueries() const;

  // Finds the matches of up to kMostQueries. Those that need a scan after all are left empty, and
  // moved to the front; it returns their number. Such a query is not finite, has no direction for a
  // cosine, or is about as near to much of the table as to its best rows.
  size_t Find(const RowScanner& scanner, std::span<Matches*> queries, size_t task) const;

 private:
  struct Descent;

  bool Descend(const RowScanner& scanner, Matches& matches, size_t task) const;

  const Search& search_;
  PointTree tree_;
  Buffer balls_;  // For a distance, a BallSearch for each task.
};

}  // namespace strew
