// Scores blocks of a table's rows against queries. Every search gets its scores here, however it
// chooses the blocks, so a pair of a row and a query always has the same score.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "indexing/search.h"
#include "kernels/matches.h"
#include "kernels/scores.h"

namespace strew {

class RowScanner {
 public:
  // Threads may scan at once, if each names a different `task` below `tasks`.
  RowScanner(const Search& search, size_t tasks);

  // The most rows that a block may have.
  size_t block_rows() const { return block_rows_; }

  // Offers the block's rows to each of `queries`, if the search's filter allows them. The block is
  // read from memory once, and meets them all while it is in cache.
  void Scan(const RowBlock& block, std::span<Matches* const> queries, size_t task) const;

  // The score of one row, whether or not the filter allows it.
  double ScoreOf(uint32_t row, size_t query, size_t task) const;

 private:
  struct Workspace;

  void PrepareCodedQueries();
  const uint8_t* Stored(const RowBlock& block, Workspace& space) const;
  void ScanWide(const RowBlock& block, std::span<Matches* const> queries, Workspace& space) const;
  void ScanFloats(const RowBlock& block, std::span<Matches* const> queries, Workspace& space) const;
  void ScanCodes(const RowBlock& block, std::span<Matches* const> queries, Workspace& space) const;
  bool Score(const void* rows, DType dtype, size_t count, size_t query, bool measures,
             float* squares, float* scores) const;
  double Checked(float score, const void* row, DType dtype, size_t query, Workspace& space) const;

  const Search& search_;
  bool bounds_first_;  // Whether the table has codes, and its rows are first bounded from those.
  size_t stored_row_bytes_;
  size_t block_rows_;
  Tensor queries_;
  Buffer multiples_;  // A row of ones, and then each query as int16.
  Buffer narrowed_;   // A NarrowQuery for each query.
  Buffer workspaces_;
  Buffer staging_;  // What the workspaces point to.
};

}  // namespace strew
