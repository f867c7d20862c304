// Finds the slot that holds a row, from the row's id.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/buffer.h"

namespace strew {

// Mixes every bit of `value` into every bit of the result. It is the finaliser of SplitMix64.
uint64_t Scramble(uint64_t value);

// A hash table with linear probing. It holds only slots, and reads their ids from the array that
// each call is given. It never grows, and a removal leaves no trace, so churn does not slow it.
class IdTable {
 public:
  explicit IdTable(size_t most_ids = 0);

  // The slot, or kSkipped. `id` may be any number.
  uint32_t Find(const double* ids, double id) const;
  // Points `ids[slot]` at `slot`, whether that id is new or has been copied from another slot.
  void Set(const double* ids, uint32_t slot);
  void Erase(const double* ids, uint32_t slot);

 private:
  size_t HomeOf(double id) const;
  size_t After(size_t cell) const { return cell + 1 < size_ ? cell + 1 : 0; }
  // The cell that has `id`, or the empty one where it belongs.
  size_t CellOf(const double* ids, double id) const;

  size_t size_;
  Buffer cells_;
};

}  // namespace strew
