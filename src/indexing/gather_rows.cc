#include "indexing/gather_rows.h"

#include <algorithm>

#include "core/threads.h"
#include "kernels/copy.h"
#include "kernels/fetch.h"

namespace strew {
namespace {

// Where the addressing has a `base`, as in gatherElements along the last axis, neighbouring picks
// stay within a short span of the table. This prefetches that span for `count` picks from `first`.
void PrefetchReach(const Tensor& table, const Addressing& addressing, size_t first, size_t count) {
  const Walk& base = addressing.base;
  if (base.rank == 0 || addressing.depth == 0 || !ExceedsCache(table.bytes())) return;
  const size_t reach = size_t{addressing.sizes[0]} * addressing.strides[0];
  const size_t low = base.OffsetAt(0, first, base.rank);
  const size_t high =
      std::min(addressing.rows, base.OffsetAt(0, first + count - 1, base.rank) + reach);
  const size_t row_bytes = addressing.width * SizeOf(table.dtype);
  if (low < high && IsWorthPrefetching((high - low) * row_bytes, count)) {
    PrefetchSpan(table.data() + low * row_bytes, (high - low) * row_bytes);
  }
}

}  // namespace

void GatherRows(const Tensor& table, const Rows& rows, const Addressing& addressing,
                const Tensor& picked, Element fill) {
  const size_t row_bytes = addressing.width * SizeOf(table.dtype);
  const size_t picks = addressing.picks;
  const size_t planes = addressing.planes;
  if (row_bytes == 0) return;
  const size_t plane_bytes = addressing.rows * row_bytes;
  const size_t most_at_once = addressing.base.rank > 0 ? tuning::kStreamedBlock : picks;
  const auto gather_range = [&](size_t begin, size_t end) {
    while (begin < end) {
      const size_t plane = begin / picks;
      const size_t pick = begin % picks;
      const size_t count = std::min({picks - pick, end - begin, most_at_once});
      PrefetchReach(table, addressing, pick, count);
      // Whole planes of one batch go in one call, since there may be many with few picks each.
      const size_t repeats =
          count < picks ? 1 : std::min((end - begin) / picks, planes - plane % planes);
      PickRows({.out = picked.data() + begin * row_bytes,
                .source = table.data() + plane * plane_bytes,
                .from = rows.data + plane / planes * picks + pick,
                .count = count,
                .row_bytes = row_bytes,
                .has_skips = rows.has_skips,
                .planes = repeats,
                .plane_bytes = plane_bytes,
                .fill = fill,
                .fill_size = SizeOf(table.dtype)});
      begin += repeats * count;
    }
  };
  ParallelFor(addressing.batches * planes * picks, row_bytes + 4, gather_range);
}

void GatherByIndices(const Tensor& table, const Tensor& indices, const Addressing& addressing,
                     Bounds bounds, const Tensor& picked, Element fill) {
  const size_t row_bytes = addressing.width * SizeOf(table.dtype);
  if (row_bytes == 0 || !PrefersStreaming(indices, addressing, bounds)) {
    return GatherRows(table, ResolveRows(indices, "indices", addressing, bounds), addressing,
                      picked, fill);
  }
  const auto pick = [&](const Rows& block, size_t first) {
    PrefetchReach(table, addressing, first, block.count);
    PickRows({.out = picked.data() + first * row_bytes,
              .source = table.data(),
              .from = block.data,
              .count = block.count,
              .row_bytes = row_bytes,
              .has_skips = block.has_skips,
              .plane_bytes = addressing.rows * row_bytes,
              .fill = fill,
              .fill_size = SizeOf(table.dtype)});
  };
  StreamRows(indices, "indices", addressing, bounds, row_bytes + 8, pick);
}

}  // namespace strew
