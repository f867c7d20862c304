#include "search/id_table.h"

#include <bit>

#include "core/indexing.h"
#include "kernels/copy.h"

namespace strew {

uint64_t Scramble(uint64_t value) {
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

IdTable::IdTable(size_t most_ids)
    : size_(most_ids + most_ids / 2 + 1), cells_(Buffer::Of<uint32_t>(size_)) {
  FillElements(cells_.data(), kSkipped, sizeof(uint32_t), size_);
}

size_t IdTable::HomeOf(double id) const {
  // Adding 0 turns -0 into 0.
  return static_cast<size_t>((Scramble(std::bit_cast<uint64_t>(id + 0)) >> 32) * size_ >> 32);
}

size_t IdTable::CellOf(const double* ids, double id) const {
  const auto* const cells = cells_.data<uint32_t>();
  size_t cell = HomeOf(id);
  while (cells[cell] != kSkipped && ids[cells[cell]] != id) cell = After(cell);
  return cell;
}

uint32_t IdTable::Find(const double* ids, double id) const {
  return cells_.data<uint32_t>()[CellOf(ids, id)];
}

void IdTable::Set(const double* ids, uint32_t slot) {
  cells_.data<uint32_t>()[CellOf(ids, ids[slot])] = slot;
}

void IdTable::Erase(const double* ids, uint32_t slot) {
  auto* const cells = cells_.data<uint32_t>();
  size_t hole = CellOf(ids, ids[slot]);
  // A later entry moves back into the hole if a search for it would otherwise stop there.
  for (size_t cell = After(hole); cells[cell] != kSkipped; cell = After(cell)) {
    const auto steps_from = [&](size_t from) { return cell - from + (cell < from ? size_ : 0); };
    if (steps_from(HomeOf(ids[cells[cell]])) < steps_from(hole)) continue;
    cells[hole] = cells[cell];
    hole = cell;
  }
  cells[hole] = kSkipped;
}

}  // namespace strew
