#include "indexing/derived_rows.h"

#include <algorithm>

#include "core/tuning.h"
#include "dense/map.h"
#include "kernels/copy.h"
#include "kernels/resolve.h"

namespace strew {

Rows SkipEitherEnd(const Rows& from, const Rows& to) {
  if (!from.has_skips) return to;
  Rows both = Rows::Allocate(to.count);
  both.has_skips = true;
  MergeSkips(from.data, to.data, to.count, both.owned.data<uint32_t>());
  return both;
}

Rows WithoutRow(const Rows& rows, uint32_t row) {
  Rows others = Rows::Allocate(rows.count);
  others.has_skips = true;
  SkipRow(rows.data, row, rows.count, others.owned.data<uint32_t>());
  return others;
}

bool IsSparse(const Addressing& addressing) {
  return addressing.rows / tuning::kSparseRowsPerPick > addressing.picks;
}

CompactRows Compact(const Rows& rows, size_t row_count) {
  const Groups groups = GroupsOf(rows, row_count);
  CompactRows compact{
      {.data = groups.rows.data<uint32_t>(), .count = groups.count, .owned = groups.rows},
      Rows::Allocate(rows.count)};
  compact.slots.has_skips = rows.has_skips;
  NumberPicksByGroup(groups, compact.slots.owned.data<uint32_t>(), rows.count);
  return compact;
}

Rows SplitByHeads(const Rows& rows, size_t heads) {
  // SplitRows stores whole vectors, so it may write three entries past the end.
  Rows parts = Rows::Allocate(uint64_t{rows.count} * heads + 3);
  parts.count -= 3;
  parts.has_skips = rows.has_skips;
  SplitRows(rows.data, rows.count, heads, parts.owned.data<uint32_t>());
  return parts;
}

Addressing SplitByHeads(Addressing addressing, size_t heads) {
  addressing.rows *= heads;
  addressing.picks *= heads;
  addressing.width /= heads;
  return addressing;
}

Rows RowsOfEveryPlane(const Rows& rows, const Addressing& addressing) {
  const size_t planes = addressing.batches * addressing.planes;
  Rows all = Rows::Allocate(uint64_t{planes} * addressing.picks);
  all.has_skips = rows.has_skips;
  auto* out = all.owned.data<uint32_t>();
  for (size_t plane = 0; plane < planes; ++plane) {
    const uint32_t* own = rows.data + plane / addressing.planes * addressing.picks;
    const auto first = static_cast<uint32_t>(plane * addressing.rows);
    out = std::transform(own, own + addressing.picks, out,
                         [=](uint32_t row) { return row == kSkipped ? row : first + row; });
  }
  return all;
}

Rows BroadcastRows(const Rows& rows, const Walk& walk, int operand) {
  if (walk.Count() == rows.count) return rows;
  const Tensor source{
      {static_cast<int64_t>(rows.count)}, DType::kUint32, Buffer::Of<uint32_t>(rows.count)};
  CopyBytes(source.data(), rows.data, source.bytes());
  Walk own = walk;
  std::ranges::copy(walk.strides[operand], own.strides[0]);
  Rows spread = Rows::Allocate(walk.Count());
  spread.has_skips = rows.has_skips;
  const MapInput inputs[] = {{&source, source.dtype}};
  Map(own, inputs, nullptr, source.dtype,
      {{static_cast<int64_t>(spread.count)}, source.dtype, spread.owned});
  return spread;
}

}  // namespace strew
