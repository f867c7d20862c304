// The sorts are scalar, because wasm's vectors have no scatter instruction. Only the scans over
// sorted rows use vectors.
#include "kernels/groups.h"

#include <algorithm>
#include <utility>

#include "core/indexing.h"
#include "core/tuning.h"
#include "kernels/copy.h"
#include "kernels/simd.h"

namespace strew {
namespace {

// Turns counts into the position at which each bucket starts.
void StartBuckets(uint32_t* counts, size_t buckets) {
  uint32_t total = 0;
  for (size_t i = 0; i < buckets; ++i) total += std::exchange(counts[i], total);
}

Groups AllocateGroups(size_t most) {
  return {0, Buffer::Of<uint32_t>(most), Buffer::Of<uint32_t>(uint64_t{most} + 1), {}};
}

// Groups `rows`, which ascend and have no skips.
Groups GroupRuns(const uint32_t* rows, size_t count, size_t row_count) {
  Groups groups = AllocateGroups(std::min(count, row_count));
  auto* group_rows = groups.rows.data<uint32_t>();
  auto* starts = groups.starts.data<uint32_t>();
  const Full<uint32_t> d;
  size_t found = 0;
  for (size_t i = 0; i < count;) {
    group_rows[found] = rows[i];
    starts[found++] = static_cast<uint32_t>(i);
    const auto row = hn::Set(d, rows[i]);
    intptr_t change = -1;
    for (; i < count && change < 0; i += change < 0 ? 4 : static_cast<size_t>(change)) {
      change = hn::FindFirstTrue(d, hn::Ne(hn::LoadU(d, rows + i), row));
    }
  }
  starts[found] = static_cast<uint32_t>(count);
  groups.count = found;
  return groups;
}

bool Ascends(const uint32_t* rows, size_t count) {
  const Full<uint32_t> d;
  size_t i = 1;
  for (; i + 4 <= count; i += 4) {
    const auto next = hn::LoadU(d, rows + i);
    if (!hn::AllTrue(d, hn::Eq(hn::Max(hn::LoadU(d, rows + i - 1), next), next))) return false;
  }
  return count == 0 || (std::is_sorted(rows + i - 1, rows + count) && rows[count - 1] != kSkipped);
}

Groups CountingSort(const uint32_t* rows, size_t count, size_t row_count) {
  Groups groups = AllocateGroups(std::min(count, row_count) + 1);
  groups.order = Buffer::Of<uint32_t>(count);
  const Buffer cursors = Buffer::Of<uint32_t>(row_count);
  auto* next = cursors.data<uint32_t>();
  CountRows(rows, count, next, row_count);

  auto* group_rows = groups.rows.data<uint32_t>();
  auto* starts = groups.starts.data<uint32_t>();
  size_t found = 0;
  uint32_t total = 0;
  for (size_t row = 0; row < row_count; ++row) {
    // These are written for every row, but `found` moves on only for a row that has picks. That
    // avoids an unpredictable branch.
    group_rows[found] = static_cast<uint32_t>(row);
    starts[found] = total;
    found += next[row] != 0 ? 1 : 0;
    total += std::exchange(next[row], total);
  }
  starts[found] = total;
  groups.count = found;

  auto* order = groups.order.data<uint32_t>();
  for (size_t i = 0; i < count; ++i) {
    if (rows[i] != kSkipped) order[next[rows[i]]++] = static_cast<uint32_t>(i);
  }
  return groups;
}

Groups RadixSort(const uint32_t* rows, size_t count, size_t row_count) {
  Buffer order = Buffer::Of<uint32_t>(count);
  Buffer spare = Buffer::Of<uint32_t>(count);
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    if (rows[i] != kSkipped) order.data<uint32_t>()[kept++] = static_cast<uint32_t>(i);
  }
  constexpr uint32_t kDigits = 256;
  for (uint32_t shift = 0; shift < 32 && (row_count - 1) >> shift != 0; shift += 8) {
    const auto* from = order.data<uint32_t>();
    auto* to = spare.data<uint32_t>();
    uint32_t next[kDigits] = {};
    for (size_t i = 0; i < kept; ++i) ++next[(rows[from[i]] >> shift) % kDigits];
    StartBuckets(next, kDigits);
    for (size_t i = 0; i < kept; ++i) to[next[(rows[from[i]] >> shift) % kDigits]++] = from[i];
    std::swap(order, spare);
  }
  PickRows({.out = spare.data(),
            .source = reinterpret_cast<const uint8_t*>(rows),
            .from = order.data<uint32_t>(),
            .count = kept,
            .row_bytes = sizeof(uint32_t)});
  Groups groups = GroupRuns(spare.data<uint32_t>(), kept, row_count);
  groups.order = std::move(order);
  return groups;
}

uint32_t PickAt(const Groups& groups, uint32_t place) {
  return groups.order ? groups.order.data<uint32_t>()[place] : place;
}

}  // namespace

Groups GroupByRow(const uint32_t* rows, size_t count, size_t row_count) {
  if (Ascends(rows, count)) return GroupRuns(rows, count, row_count);
  return (row_count / tuning::kRowsPerPickToRadixSort > count ? RadixSort : CountingSort)(
      rows, count, row_count);
}

Groups OrderByLength(const Groups& groups) {
  constexpr size_t kGroupsAtOnce = 2048;
  constexpr uint32_t kLengths = 512;  // Longer groups hardly notice one misprediction.
  const auto* const starts = groups.starts.data<uint32_t>();
  Groups ordered{groups.count, Buffer::Of<uint32_t>(groups.count),
                 Buffer::Of<uint32_t>(groups.count + 1),
                 Buffer::Of<uint32_t>(starts[groups.count])};
  const auto length_of = [&](size_t group) {
    return std::min(starts[group + 1] - starts[group], kLengths - 1);
  };
  uint32_t place = 0;
  for (size_t first = 0; first < groups.count; first += kGroupsAtOnce) {
    const size_t count = std::min(kGroupsAtOnce, groups.count - first);
    uint32_t next[kLengths] = {};
    uint32_t by_length[kGroupsAtOnce];
    for (size_t i = 0; i < count; ++i) ++next[length_of(first + i)];
    StartBuckets(next, kLengths);
    for (size_t i = 0; i < count; ++i)
      by_length[next[length_of(first + i)]++] = static_cast<uint32_t>(i);
    for (size_t i = 0; i < count; ++i) {
      const size_t group = first + by_length[i];
      ordered.rows.data<uint32_t>()[first + i] = groups.rows.data<uint32_t>()[group];
      ordered.starts.data<uint32_t>()[first + i] = place;
      for (uint32_t at = starts[group]; at < starts[group + 1]; ++at)
        ordered.order.data<uint32_t>()[place++] = PickAt(groups, at);
    }
  }
  ordered.starts.data<uint32_t>()[groups.count] = place;
  return ordered;
}

void CountRows(const uint32_t* rows, size_t count, uint32_t* counts, size_t row_count) {
  FillElements(counts, 0, sizeof(uint32_t), row_count);
  TallyRows(rows, count, counts);
}

void TallyRows(const uint32_t* rows, size_t count, uint32_t* counts) {
  for (const uint32_t* const end = rows + count; rows != end; ++rows) {
    if (*rows != kSkipped) ++counts[*rows];
  }
}

void NumberCountedRows(uint32_t* counts, size_t row_count) {
  const Full<uint32_t> d;
  for (size_t i = 0; i < row_count; i += 4) {
    const auto is_empty = hn::VecFromMask(d, hn::Eq(hn::LoadU(d, counts + i), hn::Zero(d)));
    StoreUpTo(hn::Or(Ramp(d, i), is_empty), d, counts + i, row_count - i);
  }
}

void NumberPicksByGroup(const Groups& groups, uint32_t* out, size_t count) {
  FillElements(out, kSkipped, sizeof(uint32_t), count);
  const auto* starts = groups.starts.data<uint32_t>();
  for (uint32_t group = 0; group < groups.count; ++group) {
    for (uint32_t place = starts[group]; place < starts[group + 1]; ++place) {
      out[PickAt(groups, place)] = group;
    }
  }
}

void KeepLastPicks(const Groups& groups, uint32_t* out, size_t count) {
  FillElements(out, kSkipped, sizeof(uint32_t), count);
  const auto* starts = groups.starts.data<uint32_t>();
  for (size_t group = 0; group < groups.count; ++group) {
    out[PickAt(groups, starts[group + 1] - 1)] = groups.rows.data<uint32_t>()[group];
  }
}

}  // namespace strew
