// The queries are searched in tiles of a few hundred. Those of a tile that look at the same rows
// sweep the table together, so that each block is read once for all of them. A query with a
// selective filter of its own is searched alone.
#include "indexing/nearest_rows.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/threads.h"
#include "dense/fill.h"
#include "indexing/row_scanner.h"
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
constexpr size_t kQueriesPerTask = 256;

class Searcher {
 public:
  explicit Searcher(const Search& search)
      : search_(search),
        limit_(std::min(search.limit, search.filter.rows)),
        routes_(Buffer::Of<Route>(search.query_count)) {
    const size_t shared_rows = search.filter.MostRows(RowFilter::kAllQueries);
    uint64_t rows_scored = 0;
    size_t sweeping = 0;
    for (size_t query = 0; query < search.query_count; ++query) {
      const bool has_nan = search.is_wide() ? HasNaN(search.QueryAt<double>(query), search.width)
                                            : HasNaN(search.QueryAt<float>(query), search.width);
      const Route route = has_nan || limit_ == 0                          ? Route::kNone
                          : search.filter.IsSelective(query, shared_rows) ? Route::kAlone
                                                                          : Route::kSweep;
      routes_.data<Route>()[query] = route;
      if (route == Route::kAlone) rows_scored += search.filter.MostRows(query);
      if (route == Route::kSweep) ++sweeping;
    }
    rows_scored += uint64_t{sweeping} * shared_rows;
    const uint64_t row_bytes = search.table.shape.Count(1) * SizeOf(search.table.dtype);
    if (!IsWorthSplitting(rows_scored * row_bytes)) return;
    // Threads share out the queries if there are enough. Otherwise they share out the rows, each
    // with matches of its own.
    tasks_ = ThreadCount() * tuning::kSearchTasksPerThread;
    if (search.query_count < tasks_ * (sweeping > 0 ? tuning::kLeastQueriesPerSweep : 1))
      tasks_ = parts_ = ThreadCount();
  }

  // `hits_per_tile` is the room that the first tile gets. Later ones get more if they need it.
  void Run(uint64_t hits_per_tile, TileUser use) const {
    if (search_.query_count == 0) return;
    const RowScanner scanner(search_, tasks_);
    const size_t tile_size = std::min(search_.query_count, kQueriesPerTask * tasks_ / parts_);
    const Buffer tile_buffer = Buffer::Of<Matches>(uint64_t{parts_} * tile_size);
    auto* const tile = tile_buffer.data<Matches>();
    size_t room_each = std::min<uint64_t>(hits_per_tile / tile_size / parts_, limit_);
    Buffer room = Buffer::Allocate(0);
    for (size_t first = 0; first < search_.query_count; first += tile_size) {
      const size_t count = std::min(tile_size, search_.query_count - first);
      // An odd stride keeps the queries' hits in different sets of the cache.
      room_each = std::min(room_each | 1, limit_);
      if (room.bytes() / sizeof(Hit) < uint64_t{parts_} * count * room_each)
        room = Buffer::Of<Hit>(uint64_t{parts_} * count * room_each);
      for (size_t at = 0; at < parts_ * count; ++at) {
        tile[at] = NewMatches(first + at % count, {room.data<Hit>() + at * room_each, room_each});
      }
      SearchTile(scanner, tile, count);
      const Buffer more_room = SearchOverflowed(scanner, {tile, count});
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
  void SearchTile(const RowScanner& scanner, Matches* matches, size_t count) const {
    ParallelFor(tasks_, tuning::kLeastBytesToSplit, [&](size_t task, size_t end) {
      for (; task < end; ++task) {
        const Share share{task, tasks_};
        if (parts_ > 1) {
          SearchQueries(scanner, {matches + task * count, count}, share, task);
        } else {
          SearchQueries(scanner, {matches + share.Begin(count), matches + share.End(count)}, {},
                        task);
        }
      }
    });
    for (size_t at = 0; parts_ > 1 && at < count; ++at) {
      for (size_t part = 1; part < parts_; ++part) matches[at].Merge(matches[part * count + at]);
      matches[at].Sort();
    }
  }

  void SearchQueries(const RowScanner& scanner, std::span<Matches> queries, Share rows,
                     size_t task) const {
    const auto scan = [&](size_t query, std::span<Matches* const> group) {
      search_.filter.ForEachBlock(query, rows, scanner.block_rows(),
                                  [&](const RowBlock& block) { scanner.Scan(block, group, task); });
    };
    Matches* sweeping[kQueriesPerTask];
    size_t count = 0;
    for (Matches& matches : queries) {
      const Route route = routes_.data<Route>()[matches.query()];
      sweeping[count] = &matches;
      if (route == Route::kAlone) scan(matches.query(), {sweeping + count, 1});
      if (route == Route::kSweep) ++count;
    }
    if (count > 0) scan(RowFilter::kAllQueries, {sweeping, count});
    if (parts_ > 1) return;
    for (Matches& matches : queries) matches.Sort();
  }

  // Searches again for the queries whose hits did not fit, now that their number is known. Returns
  // the room that holds them.
  Buffer SearchOverflowed(const RowScanner& scanner, std::span<Matches> tile) const {
    size_t count = 0;
    uint64_t hits = 0;
    for (const Matches& matches : tile) {
      if (!matches.has_overflowed()) continue;
      ++count;
      hits += std::min(matches.count(), limit_);
    }
    if (count == 0) return {};
    Buffer room = Buffer::Of<Hit>(parts_ * hits);
    const Buffer again = Buffer::Of<Matches>(uint64_t{parts_} * count);
    auto* next = again.data<Matches>();
    auto* free = room.data<Hit>();
    for (size_t part = 0; part < parts_; ++part) {
      for (const Matches& matches : tile) {
        if (!matches.has_overflowed()) continue;
        const size_t size = std::min(matches.count(), limit_);
        *next++ = NewMatches(matches.query(), {free, size});
        free += size;
      }
    }
    SearchTile(scanner, next = again.data<Matches>(), count);
    for (Matches& matches : tile) {
      if (matches.has_overflowed()) matches = *next++;
    }
    return room;
  }

  const Search& search_;
  size_t limit_;
  Buffer routes_;
  size_t tasks_ = 1;
  size_t parts_ = 1;  // The number of threads that share each query's rows.
};

// Where the results of one query wait, until the sizes of all are known.
struct Found {
  uint8_t* values;
  uint32_t* rows;
  size_t count;
};

}  // namespace

void NearestRows(const Search& search, const Tensor& values, uint32_t* indices) {
  const size_t k = search.limit;
  const size_t size = SizeOf(values.dtype);
  const bool is_distance = search.metric == Metric::kL2;
  const Element worst = ElementOf(is_distance ? INFINITY : -INFINITY, values.dtype);
  Searcher(search).Run(UINT64_MAX, [&](std::span<const Matches> tile) {
    ParallelFor(tile.size(), k * tuning::kBytesPerHit, [&](size_t begin, size_t end) {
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
  auto* const found = found_buffer.data<Found>();
  Array<Buffer> held;
  int64_t total = 0;
  Searcher(search).Run(tuning::kHitsPerTile, [&](std::span<const Matches> tile) {
    size_t hits = 0;
    for (const Matches& matches : tile) hits += matches.count();
    total += static_cast<int64_t>(hits);
    uint8_t* values = held.push_back(Buffer::Allocate(hits * (size + sizeof(uint32_t)))).data();
    auto* rows = reinterpret_cast<uint32_t*>(values + hits * size);
    for (const Matches& matches : tile) {
      found[matches.query()] = {values, rows, matches.count()};
      values += matches.count() * size;
      rows += matches.count();
    }
    ParallelFor(tile.size(), hits / tile.size() * tuning::kBytesPerHit, [&](size_t at, size_t end) {
      for (; at < end; ++at) {
        const Found& own = found[tile[at].query()];
        WriteHits(tile[at].hits(), search.metric == Metric::kL2, own.values, size, own.rows);
      }
    });
  });

  const Neighbours result{Tensor::Allocate(dtype, {total}),
                          Tensor::Allocate(DType::kInt32, {total}),
                          Tensor::Allocate(DType::kInt32, {total})};
  for (size_t query = 0, at = 0; query < search.query_count; at += found[query++].count) {
    const auto [values, rows, count] = found[query];
    CopyBytes(result.values.data() + at * size, values, count * size);
    CopyBytes(result.rows.data<uint32_t>() + at, rows, count * sizeof(uint32_t));
    FillElements(result.queries.data<uint32_t>() + at, query, sizeof(uint32_t), count);
  }
  return result;
}

}  // namespace strew
