#include "indexing/rows.h"

#include <algorithm>

#include "core/error.h"
#include "core/threads.h"
#include "dense/map.h"
#include "indexing/index_cache.h"
#include "indexing/messages.h"
#include "kernels/copy.h"
#include "kernels/masks.h"
#include "kernels/resolve.h"

namespace strew {
namespace {

using tuning::kStreamedBlock;

// Whether the indices, if they are all in range, can serve as row numbers without being copied.
bool MayBorrow(const Tensor& indices, const Addressing& addressing) {
  return addressing.IsIndexTheRow() && SizeOf(indices.dtype) == sizeof(uint32_t);
}

bool MayUseCache(const Rows& rows) {
  return rows.cache != nullptr && rows.cache->generation() == rows.generation;
}

// Names the row numbers of a tensor that has a cache, for another tensor's cache to remember.
uint64_t KeyOf(const Rows& rows) { return uint64_t{rows.cache->serial()} << 32 | rows.generation; }

// The vector kernels only say that some index is bad, so this looks for the first one.
[[noreturn]] void FailAtFirstBadIndex(const Tensor& indices, const char* name,
                                      const Addressing& addressing, Bounds bounds,
                                      const uint8_t* mask = nullptr) {
  const auto depth = static_cast<size_t>(addressing.depth);
  size_t at = 0;
  int64_t size = 0;
  int64_t value = 0;
  for (;; ++at) {
    if (mask != nullptr && mask[at] == 0) continue;
    size = addressing.sizes[at % depth];
    value = indices.IntegerAt(at);
    const int64_t least = bounds == Bounds::kError ? 0 : -size;
    if (Clamps(bounds) ? size == 0 : value < least || value >= size) break;
  }
  const int axis = addressing.first_axis + static_cast<int>(at % depth);
  const int64_t bits = indices.dtype == DType::kUint64 ? indices.data<int64_t>()[at] : value;
  Fail(Code::kIndex, "{}{}", name,
       DescribeBadIndex(indices.shape, at, {bits, indices.dtype}, axis, size));
}

void Join(IndexSummary& whole, const IndexSummary& part) {
  whole.in_range &= part.in_range;
  whole.has_skips |= part.has_skips;
  whole.largest = std::max(whole.largest, part.largest);
}

// Runs `part(begin, end)` over the picks, on several threads if that pays, and merges its
// summaries.
template <class Part>
IndexSummary Summarize(size_t count, uint64_t bytes_each, const Part& part) {
  IndexSummary whole;
  SpinLock lock;
  ParallelFor(count, bytes_each, [&](size_t begin, size_t end) {
    const IndexSummary summary = part(begin, end);
    lock.Hold([&] { Join(whole, summary); });
  });
  return whole;
}

}  // namespace

Rows Rows::Allocate(uint64_t count) {
  Rows rows;
  rows.owned = Buffer::Of<uint32_t>(count);
  rows.data = rows.owned.data<uint32_t>();
  rows.count = static_cast<size_t>(count);
  return rows;
}

Rows ResolveRows(const Tensor& indices, const char* name, const Addressing& addressing,
                 Bounds bounds) {
  Rows rows;
  rows.count = addressing.batches * addressing.picks;
  rows.data = indices.data<uint32_t>();
  // Indices of shape [n, 0] take no memory, so n can be huge. If the rows are empty too, there is
  // nothing to do, and no row number is allocated.
  if (addressing.depth == 0 && addressing.width == 0) rows.count = 0;
  if (rows.count == 0) return rows;

  IndexCache* cache = IndexCache::Of(indices);
  const bool is_reused = cache != nullptr && cache->IsValidFor(addressing, bounds);
  IndexSummary summary{.in_range = false};
  if (is_reused) {
    summary = cache->summary();
    rows.owned = cache->rows;
  }

  const bool may_borrow = MayBorrow(indices, addressing);
  if (may_borrow && !is_reused) {
    summary = Summarize(rows.count, 1, [&](size_t begin, size_t end) {
      return ScanIndices(rows.data + begin, end - begin, addressing.sizes[0]);
    });
  }
  if (!(may_borrow && summary.in_range) && !rows.owned) {
    rows.owned = Buffer::Of<uint32_t>(rows.count);
    summary = Summarize(rows.count, 8, [&](size_t begin, size_t end) {
      return ResolveIndices(indices.data(), indices.dtype, addressing, bounds, begin, end,
                            rows.owned.data<uint32_t>() + begin);
    });
    if (summary.has_skips && bounds != Bounds::kSkip) {
      FailAtFirstBadIndex(indices, name, addressing, bounds);
    }
  }
  if (rows.owned) rows.data = rows.owned.data<uint32_t>();
  rows.has_skips = summary.has_skips;

  if (is_reused) {
    cache->rows = rows.owned;
    rows.groups_cheaply = true;
    rows.cache = cache;
    rows.generation = cache->generation();
  } else if (cache != nullptr) {
    cache->Restart(addressing, bounds, summary);
  }
  return rows;
}

Rows ResolveMaskedRows(const Tensor& ids, const char* name, const Addressing& addressing,
                       Bounds bounds, const Tensor* mask) {
  if (mask == nullptr) return ResolveRows(ids, name, addressing, bounds);
  Rows rows = Rows::Allocate(addressing.picks);
  rows.has_skips = true;
  const auto keep = [&](const Rows& block, size_t first) {
    CopyBytes(rows.owned.data<uint32_t>() + first, block.data, block.count * sizeof(uint32_t));
  };
  StreamRows(ids, name, addressing, bounds, 8, keep, mask);
  return rows;
}

bool PrefersStreaming(const Tensor& indices, const Addressing& addressing, Bounds bounds,
                      const Tensor* mask) {
  const size_t least_blocks = MayBorrow(indices, addressing) ? tuning::kLeastBorrowedBlocksToStream
                                                             : tuning::kLeastBlocksToStream;
  if (addressing.picks < least_blocks * kStreamedBlock || !addressing.IsOneTable()) {
    return false;
  }
  if (mask != nullptr) return true;
  const IndexCache* cache = IndexCache::Of(indices);
  return cache != nullptr && !cache->IsValidFor(addressing, bounds);
}

RowStream::RowStream(const Tensor& indices, const char* name, const Addressing& addressing,
                     Bounds bounds, const Tensor* mask)
    : indices_(indices), name_(name), addressing_(addressing), bounds_(bounds) {
  if (mask != nullptr && mask->size() > 0) mask_ = Cast(*mask, DType::kBool);
}

// The summary has skips only if a pick that the mask keeps is out of bounds.
IndexSummary RowStream::ResolveMasked(size_t first, size_t count, uint32_t* rows) const {
  const uint8_t* const mask = mask_.data() + first;
  const uint32_t size = addressing_.sizes[0];
  if (MayBorrow(indices_, addressing_) &&
      MaskRows(indices_.data<uint32_t>() + first, mask, count, size, rows)) {
    return {};
  }
  ResolveIndices(indices_.data(), indices_.dtype, addressing_, bounds_, first, first + count, rows);
  return {.has_skips = !MaskRows(rows, mask, count, size, rows)};
}

void RowStream::Read(size_t first, size_t end, BlockUser use) {
  const bool may_borrow = MayBorrow(indices_, addressing_);
  uint32_t rows[kStreamedBlock + kReadSlack];
  Rows block;
  IndexSummary part;
  for (; first < end; first += block.count) {
    block.count = std::min(kStreamedBlock, end - first);
    IndexSummary found{.in_range = false};
    if (mask_.storage) {
      block.data = rows;
      found = ResolveMasked(first, block.count, rows);
    } else if (may_borrow) {
      block.data = indices_.data<uint32_t>() + first;
      found = ScanIndices(block.data, block.count, addressing_.sizes[0]);
    }
    if (!found.in_range) {
      block.data = rows;
      found = ResolveIndices(indices_.data(), indices_.dtype, addressing_, bounds_, first,
                             first + block.count, rows);
    }
    block.has_skips = found.has_skips || mask_.storage;
    use(block, first);
    Join(part, found);
  }
  lock_.Hold([&] { Join(summary_, part); });
}

void RowStream::Finish() const {
  if (summary_.has_skips && bounds_ != Bounds::kSkip)
    FailAtFirstBadIndex(indices_, name_, addressing_, bounds_,
                        mask_.storage ? mask_.data() : nullptr);
  IndexCache* const cache = mask_.storage ? nullptr : IndexCache::Of(indices_);
  if (cache != nullptr && !cache->IsValidFor(addressing_, bounds_))
    cache->Restart(addressing_, bounds_, summary_);
}

void StreamRows(const Tensor& indices, const char* name, const Addressing& addressing,
                Bounds bounds, size_t bytes_each, BlockUser use, const Tensor* mask) {
  RowStream stream(indices, name, addressing, bounds, mask);
  ParallelFor(addressing.picks, bytes_each,
              [&](size_t first, size_t end) { stream.Read(first, end, use); });
  stream.Finish();
}

Groups GroupsOf(const Rows& rows, size_t row_count) {
  const bool caches = MayUseCache(rows);
  if (caches && rows.cache->groups.starts) return rows.cache->groups;
  Groups groups = GroupByRow(rows.data, rows.count, row_count);
  if (caches) rows.cache->groups = groups;
  return groups;
}

bool AreRowsKnownToBeShort(const Rows& rows) {
  return MayUseCache(rows) && rows.cache->has_short_rows;
}

void RememberShortRows(const Rows& rows) {
  if (MayUseCache(rows)) rows.cache->has_short_rows = true;
}

Buffer InGroupOrder(const void* values, const Groups& groups, size_t each) {
  if (!groups.order) return {};
  const size_t count = groups.starts.data<uint32_t>()[groups.count];
  const size_t bytes = each * sizeof(uint32_t);
  Buffer ordered = Buffer::Allocate(uint64_t{count} * bytes);
  ParallelFor(count, bytes + 4, [&](size_t begin, size_t end) {
    PickRows({.out = ordered.data() + begin * bytes,
              .source = static_cast<const uint8_t*>(values),
              .from = groups.order.data<uint32_t>() + begin,
              .count = end - begin,
              .row_bytes = bytes});
  });
  return ordered;
}

Buffer SourcesOf(const Rows& from, const Rows& to, const Groups& groups) {
  if (!MayUseCache(from) || !MayUseCache(to)) return InGroupOrder(from.data, groups);
  IndexCache& cache = *to.cache;
  const uint64_t key = KeyOf(from);
  if (!cache.sources || cache.sources_key != key) {
    cache.sources = InGroupOrder(from.data, groups);
    cache.sources_key = key;
  }
  return cache.sources;
}

EdgeGroups NarrowGroupsOf(const Rows& from, const Rows& to, size_t row_count) {
  const bool caches = MayUseCache(from) && MayUseCache(to);
  if (!caches) {
    const Groups groups = GroupsOf(to, row_count);
    return {groups, InGroupOrder(from.data, groups)};
  }
  IndexCache& cache = *to.cache;
  if (!cache.narrow.groups.starts || cache.narrow_key != KeyOf(from)) {
    Groups groups = OrderByLength(GroupByRow(to.data, to.count, row_count));
    Buffer sources = InGroupOrder(from.data, groups);
    groups.order = {};
    cache.narrow = {groups, sources};
    cache.narrow_key = KeyOf(from);
  }
  return cache.narrow;
}

}  // namespace strew
