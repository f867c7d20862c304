// Keeps float32 sums accurate in a scatter that takes its picks in order.
//
// kernels/totals.h adds each block of 128 terms in float32, and the blocks in float64. Here a row
// of the target holds its current block. When that block is full, it moves to a float64 total and
// the row starts again from 0. A row that fills a block is called long, and only long rows get a
// float64 total, which a small hash table finds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/buffer.h"
#include "core/indexing.h"
#include "kernels/scatter.h"

namespace strew {

class LongSums {
 public:
  // Allocates a one-byte counter for each row. `addressing` must have a single batch.
  explicit LongSums(const Addressing& addressing);

  // For picks that come in several runs, into a single plane: allocates totals for as many long
  // rows as there could be, so that no later call fails.
  void Reserve();
  // Counts the picks, and lists those that fill a block. Without Reserve it must be given all the
  // picks at once, and is the last call that can fail.
  void FindBlockEnds(const uint32_t* rows, size_t count);
  // After Reserve, an alternative to FindBlockEnds for narrow rows: counts and adds in one pass.
  void Add(const RowScatter& picks);

  // The positions that the last FindBlockEnds found. The caller must call EndBlock after each.
  std::span<const uint32_t> block_ends() const {
    return {block_ends_.data<uint32_t>(), block_end_count_};
  }
  bool has_long_rows() const { return long_row_count_ > 0; }

  // Moves a row's full block to its total. Threads may do so at once for different rows or planes.
  void EndBlock(uint8_t* plane_data, size_t plane, uint32_t row) const;
  // Adds each long row's total to the last block, which is still in `table`.
  void Finish(uint8_t* table) const;

 private:
  void AllocateSlots();
  // Gives the row the next number among the long rows. Returns false if it already has one.
  bool AddLongRow(uint32_t row);
  // The entry of the hash table that holds the row's number among the long rows, or else the empty
  // entry where that would go.
  uint32_t& SlotOf(uint32_t row) const;
  double* TotalsOf(size_t slot, size_t plane) const;

  const Addressing& addressing_;
  size_t most_long_rows_;
  int slot_bits_;
  Buffer counters_;
  Buffer block_ends_;
  size_t block_end_count_ = 0;
  Buffer slots_;      // The hash table, with 2^`slot_bits_` entries.
  Buffer long_rows_;  // The row number of each long row.
  size_t long_row_count_ = 0;
  Buffer totals_;  // Float64 [long rows, planes, width].
};

// A quick test that may give a false yes, but never a false no. Its time and memory depend on the
// number of picks alone, however many rows the table has.
bool MayHaveLongRows(const uint32_t* rows, size_t count);

}  // namespace strew
