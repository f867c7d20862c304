#include "indexing/row_filter.h"

#include <algorithm>

#include "core/error.h"
#include "core/tuning.h"
#include "indexing/addressing.h"
#include "indexing/bags.h"
#include "indexing/messages.h"
#include "indexing/rows.h"
#include "kernels/copy.h"
#include "kernels/positions.h"
#include "kernels/sort.h"

namespace strew {
namespace {

using RowList = std::span<const uint32_t>;

// The part of an ascending list from `row` on.
RowList From(RowList list, size_t row) {
  return {std::lower_bound(list.begin(), list.end(), row), list.end()};
}

// Sorts `count` rows in place and drops repeats. Returns how many are left. `items` has room for
// twice `count`.
size_t SortDistinct(uint32_t* rows, size_t count, SortItem* items) {
  if (std::adjacent_find(rows, rows + count, std::greater_equal()) == rows + count) return count;
  SortRows({rows, count, 1, false}, items, items + count, true, rows);
  TakePayloads(items, count, rows);
  return static_cast<size_t>(std::unique(rows, rows + count) - rows);
}

// The row that each id names, or kSkipped for padding. An id of -1 is padding under any bounds.
Rows ResolvePadded(const Tensor& ids, const char* name, size_t rows, Bounds bounds) {
  const auto size = static_cast<int64_t>(rows);
  Addressing addressing;
  AddressAxis({size}, ids.shape, 0, 0, addressing);
  const bool refuses = bounds == Bounds::kError;
  Rows resolved = ResolveRows(ids, name, addressing, refuses ? Bounds::kSkip : bounds);
  Rows padded = Rows::Allocate(resolved.count);
  for (size_t at = 0; at < resolved.count; ++at) {
    uint32_t row = resolved.data[at];
    if (refuses && row == kSkipped && ids.IntegerAt(at) != -1) {
      const int64_t bits =
          ids.dtype == DType::kUint64 ? ids.data<int64_t>()[at] : ids.IntegerAt(at);
      Fail(Code::kIndex, "{}{}", name, DescribeBadIndex(ids.shape, at, {bits, ids.dtype}, 0, size));
    }
    if (!refuses && ids.IntegerAt(at) == -1) row = kSkipped;
    padded.owned.data<uint32_t>()[at] = row;
  }
  return padded;
}

// Collects rows until they fill a block.
class BlockWriter {
 public:
  BlockWriter(size_t block_rows, FunctionRef<void(const RowBlock&)> use)
      : block_rows_(block_rows), use_(use) {}

  void Add(uint32_t row) {
    lowest_ = std::min(lowest_, row);
    rows_[count_++] = row;
    if (count_ == block_rows_) Flush();
  }

  void Flush() {
    if (count_ > 0) use_({lowest_, count_, rows_});
    count_ = 0;
    lowest_ = kSkipped;
  }

 private:
  size_t block_rows_;
  FunctionRef<void(const RowBlock&)> use_;
  size_t count_ = 0;
  uint32_t lowest_ = kSkipped;
  uint32_t rows_[RowBlock::kMostRows + kReadSlack / sizeof(uint32_t)];
};

// The parts of a filter that apply to one query, or to all.
struct FilterParts {
  FilterParts(const RowFilter& filter, size_t query)
      : whole{0, static_cast<uint32_t>(filter.rows)} {
    const bool is_one = query != RowFilter::kAllQueries;
    const auto applies = [&](const QueryLists& lists) {
      return lists && (is_one || lists.is_shared);
    };
    has_runs = applies(filter.runs);
    has_among = applies(filter.among);
    runs = has_runs ? filter.runs.Of(query) : whole;
    if (has_among) among = filter.among.Of(query);
    if (applies(filter.exclude)) exclude = filter.exclude.Of(query);
    mask = filter.is_mask_shared ? filter.mask
           : is_one              ? filter.mask + query * filter.rows
                                 : nullptr;
  }

  uint32_t whole[2];
  bool has_runs;
  bool has_among;
  RowList runs;
  RowList among;
  RowList exclude;
  const uint8_t* mask;
};

}  // namespace

std::span<const uint32_t> QueryLists::Of(size_t query) const {
  const uint32_t* const start = starts.data<uint32_t>() + (is_shared ? 0 : query);
  return {numbers.data<uint32_t>() + start[0], start[1] - start[0]};
}

QueryLists ListRows(const Tensor& ids, const Tensor* offsets, const char* name, size_t queries,
                    size_t rows, Bounds bounds) {
  const bool is_shared = offsets == nullptr && ids.rank() == 1;
  const size_t count = is_shared ? 1 : queries;
  if (offsets != nullptr) BagsOf(ids, offsets, offsets->size() > queries);  // Checks the offsets.
  const auto end_of = [&](size_t list) {
    if (offsets == nullptr) return ids.size() / count * (list + 1);
    return list + 1 < count ? static_cast<size_t>(offsets->IntegerAt(list + 1)) : ids.size();
  };
  QueryLists lists{ResolvePadded(ids, name, rows, bounds).owned,
                   Buffer::Of<uint32_t>(uint64_t{count} + 1), is_shared};
  auto* const numbers = lists.numbers.data<uint32_t>();
  auto* const starts = lists.starts.data<uint32_t>();
  starts[0] = 0;
  Buffer items = Buffer::Allocate(0);
  // Each list is moved up to the end of the one before, which may have become shorter.
  for (size_t list = 0, at = 0; list < count; ++list) {
    uint32_t* const own = numbers + starts[list];
    size_t length = 0;
    for (const size_t end = end_of(list); at < end; ++at) {
      if (numbers[at] != kSkipped) own[length++] = numbers[at];
    }
    if (items.bytes() / sizeof(SortItem) / 2 < length)
      items = Buffer::Of<SortItem>(uint64_t{2} * length);
    starts[list + 1] = starts[list] + SortDistinct(own, length, items.data<SortItem>());
  }
  return lists;
}

size_t RowFilter::MostRows(size_t query) const {
  const FilterParts parts(*this, query);
  size_t most = rows - parts.exclude.size();
  if (parts.has_among) most = std::min(most, parts.among.size());
  size_t in_runs = 0;
  for (size_t at = 0; at < parts.runs.size(); at += 2)
    in_runs += parts.runs[at + 1] - parts.runs[at];
  // A shared mask is counted only once, and no mask is read outside the runs or ids.
  const bool counts_mask =
      parts.mask != nullptr && !runs && !among && is_mask_shared == (query == kAllQueries);
  return std::min(most, counts_mask ? CountFlags(parts.mask, rows) : in_runs);
}

bool RowFilter::IsSelective(size_t query, size_t shared_rows) const {
  if (!runs.is_shared || !among.is_shared) return true;
  return VariesByQuery() && MostRows(query) < shared_rows / tuning::kSharedRowsPerOwnRow;
}

void RowFilter::ForEachBlock(size_t query, Share share, size_t block_rows,
                             FunctionRef<void(const RowBlock&)> use) const {
  const FilterParts parts(*this, query);
  BlockWriter writer(block_rows, use);
  for (size_t run = 0; run < parts.runs.size(); run += 2) {
    const size_t begin = parts.runs[run];
    const size_t length = parts.runs[run + 1] - begin;
    RowList excluded = From(parts.exclude, begin);
    if (parts.has_among) {
      const RowList ids = From(parts.among, begin);
      const size_t count = ids.size() - From(ids, begin + length).size();
      for (size_t at = share.Begin(count), end = share.End(count); at < end; ++at) {
        excluded = From(excluded, ids[at]);
        const bool is_excluded = !excluded.empty() && excluded[0] == ids[at];
        if (!is_excluded && (parts.mask == nullptr || parts.mask[ids[at]] != 0))
          writer.Add(ids[at]);
      }
      continue;
    }
    // The run is taken in windows. One where most rows pass is used as it is; the passing rows of
    // any other are listed.
    const size_t end = begin + share.End(length);
    for (size_t first = begin + share.Begin(length), count = 0; first < end; first += count) {
      count = std::min(RowBlock::kMostRows, end - first);
      const uint8_t* flags = parts.mask != nullptr ? parts.mask + first : nullptr;
      uint8_t own_flags[RowBlock::kMostRows + kReadSlack];
      excluded = From(excluded, first);
      if (!excluded.empty() && excluded[0] < first + count) {
        flags != nullptr ? CopyBytes(own_flags, flags, count)
                         : FillElements(own_flags, 1, 1, count);
        for (size_t at = 0; at < excluded.size() && excluded[at] < first + count; ++at)
          own_flags[excluded[at] - first] = 0;
        flags = own_flags;
      }
      const size_t passing = flags != nullptr ? CountFlags(flags, count) : count;
      if (passing * 100 >= count * tuning::kLeastPercentToScanWhole) {
        for (size_t at = 0; at < count; at += block_rows)
          use({first + at, std::min(block_rows, count - at)});
      } else if (passing > 0) {
        uint32_t places[RowBlock::kMostRows];
        ListFlags(flags, {static_cast<int64_t>(count)}, places);
        for (size_t at = 0; at < passing; ++at)
          writer.Add(static_cast<uint32_t>(first + places[at]));
      }
    }
  }
  writer.Flush();
}

bool RowFilter::Allows(size_t query, uint32_t row) const {
  if (mask != nullptr && (is_mask_shared || query != kAllQueries) &&
      mask[(is_mask_shared ? 0 : query * rows) + row] == 0)
    return false;
  if (!exclude || (!exclude.is_shared && query == kAllQueries)) return true;
  const RowList excluded = From(exclude.Of(query), row);
  return excluded.empty() || excluded[0] != row;
}

}  // namespace strew
