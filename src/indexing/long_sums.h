// The blocks of kernels/totals.h, for a scatter that takes its picks in order: the picks are cut
// wherever a row's block is full, and only such rows have float64 totals.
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
  // It keeps a byte for each row. `addressing` has one batch.
  explicit LongSums(const Addressing& addressing);

  // Makes room for as many long rows as there could be, of one plane. Nothing after it can fail.
  void Reserve();
  // Goes through all the picks or, after `Reserve`, the next of them. Nothing after it can fail.
  void Cut(const uint32_t* rows, size_t count);
  // After `Reserve`, narrow rows may instead be counted as they are added, with no cuts.
  void Add(const RowScatter& picks);

  // The positions, among the last picks given, after which a block is full.
  std::span<const uint32_t> cuts() const { return {cuts_.data<uint32_t>(), cut_count_}; }
  bool has_long_rows() const { return long_row_count_ > 0; }

  // Threads may do this for different rows or planes.
  void EndBlock(uint8_t* plane_data, size_t plane, uint32_t row) const;
  void Finish(uint8_t* table) const;

 private:
  void AllocateSlots();
  // Gives the row a number among the long rows, and says whether it had none.
  bool Enlist(uint32_t row);
  // The place in `slots_` that has the row's number among the long rows, or would get it.
  uint32_t& SlotOf(uint32_t row) const;
  double* TotalsOf(size_t slot, size_t plane) const;

  const Addressing& addressing_;
  size_t most_long_rows_;
  int slot_bits_;
  Buffer counters_;
  Buffer cuts_;
  size_t cut_count_ = 0;
  Buffer slots_;
  Buffer long_rows_;
  size_t long_row_count_ = 0;
  Buffer totals_;
};

// False only if no row fills a block. Its cost follows the picks, however many rows there are.
bool MayHaveLongRows(const uint32_t* rows, size_t count);

}  // namespace strew
