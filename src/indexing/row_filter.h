// Which rows of a table a search looks at, for each of its queries. The filter hands them out in
// blocks, at a cost that follows the rows that pass rather than the size of the table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/function_ref.h"
#include "core/indexing.h"
#include "core/tensor.h"

namespace strew {

// A list of numbers for each query, or one list for all of them.
struct QueryLists {
  Buffer numbers;  // Empty if there are no lists.
  Buffer starts;   // Where each list starts, and then where the last one ends.
  bool is_shared = true;

  explicit operator bool() const { return static_cast<bool>(numbers); }
  std::span<const uint32_t> Of(size_t query) const;
};

// Checks ids of a table's `rows`, and sorts each query's, without repeats or padding of -1. The ids
// are [m] for all queries, [..., m] for each, or flat with the `offsets` at which each query's
// start.
QueryLists ListRows(const Tensor& ids, const Tensor* offsets, const char* name, size_t queries,
                    size_t rows, Bounds bounds);

// Consecutive rows, or listed ones.
struct RowBlock {
  static constexpr size_t kMostRows = 512;

  size_t lowest;  // No row is lower. If `listed` is null, this is the first row.
  size_t count;
  const uint32_t* listed = nullptr;

  uint32_t RowAt(size_t at) const {
    return listed != nullptr ? listed[at] : static_cast<uint32_t>(lowest + at);
  }
};

// One of `count` equal shares of some work.
struct Share {
  size_t index = 0;
  size_t count = 1;

  size_t Begin(size_t size) const { return static_cast<size_t>(uint64_t{size} * index / count); }
  size_t End(size_t size) const { return Share{index + 1, count}.Begin(size); }
};

// A row passes if it is in one of the `runs`, is in `among`, is not in `exclude`, and is true in
// `mask`. Each of those may be absent.
struct RowFilter {
  // In the place of a query: only the parts of the filter that all queries share apply.
  static constexpr size_t kAllQueries = SIZE_MAX;

  size_t rows = 0;
  QueryLists runs;  // Pairs [begin, end) of rows, one after another. They do not overlap.
  QueryLists among;
  QueryLists exclude;
  const uint8_t* mask = nullptr;  // [rows], or [queries, rows].
  bool is_mask_shared = true;

  // An upper bound on the number of rows that pass.
  size_t MostRows(size_t query) const;

  // Whether the query is better searched alone than in the blocks of kAllQueries, given that those
  // have `shared_rows`. That is so if it has runs or ids of its own, or leaves most rows out.
  bool IsSelective(size_t query, size_t shared_rows) const;

  // Calls `use` with blocks of at most `block_rows`. Together they have each passing row of `share`
  // once. They may also have some rows that `mask` or `exclude` leaves out, where skipping those
  // would cost more than scoring them, so the caller must ask Allows before it accepts a row.
  void ForEachBlock(size_t query, Share share, size_t block_rows,
                    FunctionRef<void(const RowBlock&)> use) const;

  // Whether `mask` and `exclude` let the row pass.
  bool Allows(size_t query, uint32_t row) const;
  // Whether Allows can differ between queries.
  bool VariesByQuery() const { return !is_mask_shared || !exclude.is_shared; }
};

}  // namespace strew
