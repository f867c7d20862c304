// The queries are searched in tiles of a few hundred. Those of a tile that look at the same rows
// sweep the table together, so that each block is read once for all of them. A query with a
// selective filter of its own is searched alone. In few dimensions, a tree replaces the sweep.
#include "indexing/nearest_rows.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/error.h"
#include "core/threads.h"
#include "dense/fill.h"
#include "indexing/row_scanner.h"
#include "indexing/tree_search.h"
#include "kernels/copy.h"
#include "kernels/matches.h"
#include "kernels/wide_scores.h"

namespace strew {
namespace {

// How a query finds its rows.
enum class Route : uint8_t { kNone, kSweep, kAlone };

// Takes the finished matches of a tile.
using TileUser = FunctionRef<void(std::span<const Matches> tile)>;

// A thread's part of a tile. It keeps pointers to their matches on its stack.
constexpr size_t kQueriesPerTask = TreeSearch::kMostQueries;

// The route of each query, and how threads share the work.
struct Schedule {
  Schedule(const Search& search, size_t limit) : routes(Buffer::Of<Route>(search.query_count)) {
    const RowFilter& filter = search.filter;
    const size_t shared_rows = filter.MostRows(RowFilter::kAllQueries);
    const std::span<Route> each(routes.data<Route>(), search.query_count);
    uint64_t rows_alone = 0;
    size_t sweeping = 0;
    for (size_t query = 0; query < each.size(); ++query) {
      const bool has_nan = search.is_wide() ? HasNaN(search.QueryAt<double>(query), search.width)
                                            : HasNaN(search.QueryAt<float>(query), search.width);
      each[query] = has_nan || limit == 0                    ? Route::kNone
                    : filter.IsSelective(query, shared_rows) ? Route::kAlone
                                                             : Route::kSweep;
      if (each[query] == Route::kAlone) rows_alone += filter.MostRows(query);
      if (each[query] == Route::kSweep) ++sweeping;
    }
    has_tree = TreeSearch::IsWorthBuilding(search, shared_rows, sweeping);

    const uint64_t row_bytes = uint64_t{search.table.shape.Count(1)} * SizeOf(search.table.dtype);
    const uint64_t sweep_bytes = has_tree ? tuning::kBytesPerTreeQuery : shared_rows * row_bytes;
    if (!IsWorthSplitting(rows_alone * row_bytes + sweeping * sweep_bytes)) return;
    // Threads share out the queries if there are enough. Otherwise they share out the rows, each
    // with matches of its own.
    tasks = ThreadCount() * tuning::kSearchTasksPerThread;
    if (!has_tree && each.size() < tasks * (sweeping > 0 ? tuning::kLeastQueriesPerSweep : 1))
      tasks = parts = ThreadCount();
  }

  Route RouteOf(size_t query) const { return routes.data<Route>()[query]; }

  Buffer routes;
  bool has_tree;
  size_t tasks = 1;
  size_t parts = 1;  // The number of threads that share each query's rows.
};

class Searcher {
 public:
  explicit Searcher(const Search& search)
      : search_(search),
        limit_(std::min(search.limit, search.filter.rows)),
        schedule_(search, limit_),
        scanner_(search, schedule_.tasks) {
    if (!schedule_.has_tree) return;
    tree_.emplace(search, limit_, schedule_.tasks);
    order_ = tree_->OrderQueries();
  }

  // `hits_per_tile` is the room that the first tile gets. Later ones get more if they need it.
  void Run(uint64_t hits_per_tile, TileUser use) const {
    if (search_.query_count == 0) return;
    const size_t tile_size =
        std::min(search_.query_count, kQueriesPerTask * schedule_.tasks / schedule_.parts);
    const Buffer tile_buffer = Buffer::Of<Matches>(uint64_t{schedule_.parts} * tile_size);
    auto* const tile = tile_buffer.data<Matches>();
    size_t room_each = std::min<uint64_t>(hits_per_tile / tile_size / schedule_.parts, limit_);
    Buffer room = Buffer::Allocate(0);
    for (size_t first = 0; first < search_.query_count; first += tile_size) {
      const size_t count = std::min(tile_size, search_.query_count - first);
      // An odd stride keeps the queries' hits in different sets of the cache.
      room_each = std::min(room_each | 1, limit_);
      if (room.bytes() / sizeof(Hit) < uint64_t{schedule_.parts} * count * room_each)
        room = Buffer::Of<Hit>(uint64_t{schedule_.parts} * count * room_each);
      for (size_t at = 0; at < schedule_.parts * count; ++at) {
        const size_t place = first + at % count;
        tile[at] = NewMatches(order_ ? order_.data<uint32_t>()[place] : place,
                              {room.data<Hit>() + at * room_each, room_each});
      }
      SearchTile(tile, count);
      const Buffer more_room = SearchOverflowed({tile, count});
      use({tile, count});
      // The next queries are likely to find about as much as these did.
      uint64_t found = 0;
      for (size_t at = 0; at < count; ++at) found += tile[at].count();
      room_each = std::max<uint64_t>(room_each, std::min<uint64_t>(2 * found / count, limit_));
    }
  }

 private:
  Matches NewMatches(size_t query, std::span<Hit> room) const {
    return {static_cast<uint32_t>(query), room, limit_, search_.floor};
  }

  // `matches` is [parts, count]. The sorted results end up in its first row.
  void SearchTile(Matches* matches, size_t count) const {
    ParallelFor(schedule_.tasks, tuning::kLeastBytesToSplit, [&](size_t task, size_t end) {
      for (; task < end; ++task) {
        const Share share{task, schedule_.tasks};
        if (schedule_.parts > 1) {
          SearchQueries({matches + task * count, count}, share, task);
        } else {
          SearchQueries({matches + share.Begin(count), matches + share.End(count)}, {}, task);
        }
      }
    });
    for (size_t at = 0; schedule_.parts > 1 && at < count; ++at) {
      for (size_t part = 1; part < schedule_.parts; ++part)
        matches[at].Merge(matches[part * count + at]);
      matches[at].Sort();
    }
  }

  void SearchQueries(std::span<Matches> queries, Share rows, size_t task) const {
    const auto scan = [&](size_t query, std::span<Matches* const> group) {
      search_.filter.ForEachBlock(query, rows, scanner_.block_rows(), [&](const RowBlock& block) {
        scanner_.Scan(block, group, task);
      });
    };
    Matches* sweeping[kQueriesPerTask];
    size_t count = 0;
    for (Matches& matches : queries) {
      const Route route = schedule_.RouteOf(matches.query());
      sweeping[count] = &matches;
      if (route == Route::kAlone) scan(matches.query(), {sweeping + count, 1});
      if (route == Route::kSweep) ++count;
    }
    if (tree_) count = tree_->Find(scanner_, {sweeping, count}, task);
    if (count > 0) scan(RowFilter::kAllQueries, {sweeping, count});
    if (schedule_.parts > 1) return;
    for (Matches& matches : queries) matches.Sort();
  }

  // Searches again for the queries whose hits did not fit, now that their number is known. Returns
  // the room that holds them.
  Buffer SearchOverflowed(std::span<Matches> tile) const {
    size_t count = 0;
    uint64_t hits = 0;
    for (const Matches& matches : tile) {
      if (!matches.has_overflowed()) continue;
      ++count;
      hits += std::min(matches.count(), limit_);
    }
    if (count == 0) return {};
    Buffer room = Buffer::Of<Hit>(schedule_.parts * hits);
    const Buffer again = Buffer::Of<Matches>(uint64_t{schedule_.parts} * count);
    auto* next = again.data<Matches>();
    auto* free = room.data<Hit>();
    for (size_t part = 0; part < schedule_.parts; ++part) {
      for (const Matches& matches : tile) {
        if (!matches.has_overflowed()) continue;
        const size_t size = std::min(matches.count(), limit_);
        *next++ = NewMatches(matches.query(), {free, size});
        free += size;
      }
    }
    SearchTile(next = again.data<Matches>(), count);
    for (Matches& matches : tile) {
      if (matches.has_overflowed()) matches = *next++;
    }
    return room;
  }

  const Search& search_;
  size_t limit_;
  Schedule schedule_;
  RowScanner scanner_;
  std::optional<TreeSearch> tree_;
  Buffer order_;  // The queries in the order of their search, unless that is their own.
};

// Where the results of one query wait, until the sizes of all are known.
struct Found {
  uint8_t* values;
  uint32_t* rows;
  size_t count;
  uint32_t query;
};

}  // namespace

void NearestRows(const Search& search, const Tensor& values, uint32_t* indices) {
  const size_t k = search.limit;
  const size_t size = SizeOf(values.dtype);
  const bool is_distance = search.metric == Metric::kL2;
  const Element worst = ElementOf(is_distance ? INFINITY : -INFINITY, values.dtype);
  Searcher(search).Run(UINT64_MAX, [&](std::span<const Matches> tile) {
    ParallelFor(tile.size(), uint64_t{k} * tuning::kBytesPerHit, [&](size_t begin, size_t end) {
      for (const Matches& matches : tile.subspan(begin, end - begin)) {
        size_t at = matches.query() * k;
        WriteHits(matches.hits(), is_distance, values.data() + at * size, size, indices + at);
        if (matches.count() == k) continue;
        at += matches.count();
        FillElements(values.data() + at * size, worst, size, k - matches.count());
        FillElements(indices + at, kSkipped, sizeof(uint32_t), k - matches.count());
      }
    });
  });
}

Neighbours RowsWithin(const Search& search) {
  const DType dtype = search.queries.dtype;
  const size_t size = SizeOf(dtype);
  const Buffer found_buffer = Buffer::Of<Found>(search.query_count);
  auto* const found = found_buffer.data<Found>();  // In the order of the search.
  const Buffer starts_buffer = Buffer::Of<uint32_t>(search.query_count);
  auto* const starts = starts_buffer.data<uint32_t>();  // At first, each query's count.
  Found* next = found;
  Array<Buffer> held;
  int64_t total = 0;
  Searcher(search).Run(tuning::kHitsPerTile, [&](std::span<const Matches> tile) {
    uint64_t hits = 0;
    for (const Matches& matches : tile) hits += matches.count();
    total += static_cast<int64_t>(hits);
    uint8_t* values = held.push_back(Buffer::Allocate(hits * (size + sizeof(uint32_t)))).data();
    auto* rows = reinterpret_cast<uint32_t*>(values + hits * size);
    const Found* const own = next;
    for (const Matches& matches : tile) {
      *next++ = {values, rows, matches.count(), matches.query()};
      starts[matches.query()] = static_cast<uint32_t>(matches.count());
      values += matches.count() * size;
      rows += matches.count();
    }
    ParallelFor(tile.size(), hits / tile.size() * tuning::kBytesPerHit, [&](size_t at, size_t end) {
      for (; at < end; ++at)
        WriteHits(tile[at].hits(), search.metric == Metric::kL2, own[at].values, size,
                  own[at].rows);
    });
  });

  const Neighbours result{Tensor::Allocate(dtype, {total}),
                          Tensor::Allocate(DType::kInt32, {total}),
                          Tensor::Allocate(DType::kInt32, {total})};
  for (uint32_t query = 0, at = 0; query < search.query_count; ++query) {
    const uint32_t count = std::exchange(starts[query], at);
    FillElements(result.queries.data<uint32_t>() + at, query, sizeof(uint32_t), count);
    at += count;
  }
  // Reading in order and writing out of order is the quicker way round: a write need not be
  // awaited.
  for (const auto& [values, rows, count, query] : std::span(found, next)) {
    CopyBytes(result.values.data() + starts[query] * size, values, count * size);
    CopyBytes(result.rows.data<uint32_t>() + starts[query], rows, count * sizeof(uint32_t));
  }
  return result;
}

}  // namespace strew
