#include "indexing/tree_search.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <new>

#include "core/tuning.h"
#include "indexing/load_rows.h"
#include "kernels/cast.h"
#include "kernels/copy.h"

namespace strew {
namespace {

Points PointsOfTable(const Search& search) {
  const RowFilter& filter = search.filter;
  const DType dtype = search.queries.dtype;
  Points points(dtype, search.width, filter.MostRows(RowFilter::kAllQueries));
  const RowLoader loader(search.table, search.coded, search.width, dtype, RowBlock::kMostRows);
  const bool may_refuse = filter.mask != nullptr || filter.exclude;
  filter.ForEachBlock(RowFilter::kAllQueries, {}, loader.capacity(), [&](const RowBlock& block) {
    uint32_t rows[RowBlock::kMostRows + kReadSlack / sizeof(uint32_t)];
    size_t count = 0;
    for (size_t at = 0; at < block.count; ++at) {
      rows[count] = block.RowAt(at);
      if (!may_refuse || filter.Allows(RowFilter::kAllQueries, rows[count])) ++count;
    }
    points.Append(loader.Load(rows, count), rows, count, search.metric == Metric::kCosine);
  });
  return points;
}

const uint8_t* BytesOfQuery(const Search& search, size_t query) {
  return search.queries.data() + query * search.width * SizeOf(search.queries.dtype);
}

// The size of a query's greatest coordinate, or infinity if one is NaN.
double PeakOf(const Search& search, size_t query) {
  double peak = 0;
  for (size_t axis = 0; axis < search.width; ++axis) {
    const double value =
        search.is_wide() ? search.QueryAt<double>(query)[axis] : search.QueryAt<float>(query)[axis];
    peak = std::isnan(value) ? INFINITY : std::max(peak, std::abs(value));
  }
  return peak;
}

}  // namespace

// The search that suits any query: depth first, into the most promising child first. The scanner
// scores each leaf that is reached.
struct TreeSearch::Descent {
  const PointTree& tree;
  const RowScanner& scanner;
  Metric metric;
  Matches* matches;
  size_t task;
  size_t most_leaves;  // It gives up after this many, and one more for each match.
  size_t leaves = 0;
  double query[Points::kMostAxes] = {};

  void Scan(std::span<const uint32_t> rows, uint32_t lowest) const {
    scanner.Scan({lowest, rows.size(), rows.data()}, {&matches, 1}, task);
  }

  // Returns false if it gave up.
  bool Visit(size_t node) {
    if (node >= tree.first_leaf()) {
      Scan(tree.RowsOfLeaf(node), tree.LowestRow(node));
      return ++leaves <= most_leaves + matches->count();
    }
    double bounds[PointTree::kChildren];
    const uint32_t single_places = tree.BoundChildren(node, metric, query, bounds);
    const size_t first = PointTree::FirstChild(node);
    // The best hit that each child could hold.
    Hit best[PointTree::kChildren];
    for (size_t child = 0; child < PointTree::kChildren; ++child) {
      best[child] = {bounds[child], tree.LowestRow(first + child)};
      // Duplicates tie exactly, so no bound with slack could rule them out, but their score can.
      // Rows with the same direction need not have the same cosine once it is rounded.
      if ((single_places >> child & 1) != 0 && metric != Metric::kCosine &&
          best[child].Beats(matches->bar()))
        best[child].score = scanner.ScoreOf(best[child].row, matches->query(), task);
    }
    while (true) {
      Hit* next = nullptr;
      for (Hit& hit : best) {
        if (hit.row != kSkipped && hit.Beats(next != nullptr ? *next : matches->bar())) next = &hit;
      }
      if (next == nullptr) return true;
      next->row = kSkipped;
      if (!Visit(first + static_cast<size_t>(next - best))) return false;
    }
  }
};

bool TreeSearch::IsWorthBuilding(const Search& search, size_t rows, size_t queries) {
  return search.width > 0 && search.width <= Points::kMostAxes &&
         rows >= tuning::kLeastRowsForTree && queries >= tuning::kLeastQueriesForTree;
}

TreeSearch::TreeSearch(const Search& search, size_t limit, size_t tasks)
    : search_(search), tree_(PointsOfTable(search)) {
  if (search.metric != Metric::kL2) return;
  balls_ = Buffer::Of<BallSearch>(tasks);
  for (size_t task = 0; task < tasks; ++task)
    new (balls_.data<BallSearch>() + task) BallSearch(tree_, -search.floor, limit);
}

Buffer TreeSearch::OrderQueries() const {
  const size_t count = search_.query_count;
  Buffer order = Buffer::Of<uint32_t>(count);
  auto* const numbers = order.data<uint32_t>();
  // The queries are often the table's own rows, which are in order already. Only speed depends on
  // that, so comparing their start is enough.
  constexpr size_t kBytesToCompare = 64;
  if (count == search_.filter.rows && count == tree_.points().count() &&
      std::memcmp(search_.table.data(), search_.queries.data(),
                  std::min(kBytesToCompare, search_.table.bytes())) == 0) {
    CopyBytes(numbers, tree_.points().rows().data(), count * sizeof(uint32_t));
    return order;
  }
  FillPositions(numbers, count);
  Points points(search_.queries.dtype, search_.width, count);
  points.Append(search_.queries.data(), numbers, count, search_.metric == Metric::kCosine);
  points.Arrange(PointTree::kLeafPoints);
  CopyBytes(numbers, points.rows().data(), points.count() * sizeof(uint32_t));
  // Those that are not finite have no place in space, and come last.
  for (size_t query = 0, at = points.count(); at < count; ++query) {
    if (PeakOf(search_, query) == INFINITY) numbers[at++] = static_cast<uint32_t>(query);
  }
  return order;
}

size_t TreeSearch::Find(const RowScanner& scanner, std::span<Matches*> queries, size_t task) const {
  // The queries lie scattered in memory. Fetching them together lets their cache misses overlap.
  uint32_t numbers[kMostQueries + kReadSlack / sizeof(uint32_t)];
  alignas(16) uint8_t points[kMostQueries * Points::kMostAxes * sizeof(double) + kReadSlack];
  const size_t point_bytes = search_.width * SizeOf(search_.queries.dtype);
  for (size_t at = 0; at < queries.size(); ++at) numbers[at] = queries[at]->query();
  PickRows({.out = points,
            .source = search_.queries.data(),
            .from = numbers,
            .count = queries.size(),
            .row_bytes = point_bytes,
            .plane_bytes = search_.queries.bytes()});

  BallSearch* const ball = balls_ ? balls_.data<BallSearch>() + task : nullptr;
  size_t at = 0;
  const auto allows = [&](uint32_t row) { return search_.filter.Allows(numbers[at], row); };
  const BallSearch::RowTest test(allows);
  const BallSearch::RowTest* const own_filter = search_.filter.VariesByQuery() ? &test : nullptr;
  size_t left = 0;
  for (; at < queries.size(); ++at) {
    Matches& matches = *queries[at];
    if (ball != nullptr && ball->Find(points + at * point_bytes, own_filter, matches)) continue;
    if (!Descend(scanner, matches, task)) {
      queries[left++] = &matches;
    } else if (ball != nullptr) {
      ball->Learn(matches);
    }
  }
  return left;
}

bool TreeSearch::Descend(const RowScanner& scanner, Matches& matches, size_t task) const {
  const size_t query = matches.query();
  const double peak = PeakOf(search_, query);
  if (peak == INFINITY || (peak == 0 && search_.metric == Metric::kCosine)) return false;

  const Matches empty = matches;
  Descent descent{tree_,
                  scanner,
                  search_.metric,
                  &matches,
                  task,
                  tuning::kLeavesPerBall + tree_.points().count() / tuning::kScannedRowsPerLeaf};
  CastElements(BytesOfQuery(search_, query), search_.queries.dtype, descent.query, DType::kFloat64,
               search_.width);
  if (search_.metric == Metric::kCosine) ToDirection(descent.query);
  if (!descent.Visit(0)) {
    matches = empty;
    return false;
  }
  // A row with an infinity is not in the tree. It is infinitely far, but may have any dot product.
  if (search_.metric == Metric::kL2 && matches.bar().score > -INFINITY) return true;
  for (auto rows = tree_.points().infinite_rows(); !rows.empty();) {
    const size_t count = std::min(rows.size(), scanner.block_rows());
    descent.Scan(rows.first(count), 0);
    rows = rows.subspan(count);
  }
  return true;
}

}  // namespace strew
