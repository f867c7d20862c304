#include <algorithm>

#include "core/threads.h"
#include "kernels/copy.h"
#include "ops/scatter_rows.h"

namespace strew {

void GatherRows(const Tensor& table, const Rows& rows, const Addressing& addressing,
                const Tensor& picked) {
  const size_t row_bytes = addressing.width * SizeOf(table.dtype);
  const size_t picks = addressing.picks;
  const size_t planes = addressing.planes;
  if (row_bytes == 0) return;
  const size_t plane_bytes = addressing.rows * row_bytes;
  const auto gather_range = [&](size_t begin, size_t end) {
    while (begin < end) {
      const size_t plane = begin / picks;
      const size_t pick = begin % picks;
      const size_t count = std::min(picks - pick, end - begin);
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
                .plane_bytes = plane_bytes});
      begin += repeats * count;
    }
  };
  ParallelFor(addressing.batches * planes * picks, row_bytes + 4, gather_range);
}

}  // namespace strew
