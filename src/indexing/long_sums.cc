#include "indexing/long_sums.h"

#include <algorithm>
#include <bit>

#include "kernels/copy.h"
#include "kernels/totals.h"

namespace strew {
namespace {

Buffer ClearedCounters(size_t count) {
  Buffer counters = Buffer::Allocate(count);
  FillElements(counters.data(), 0, 1, count);
  return counters;
}

}  // namespace

LongSums::LongSums(const Addressing& addressing)
    : addressing_(addressing),
      most_long_rows_(std::min(addressing.rows, addressing.picks / kTermsPerBlock)),
      slot_bits_(std::bit_width(most_long_rows_) + 1),
      counters_(ClearedCounters(addressing.rows)),
      block_ends_(Buffer::Of<uint32_t>(addressing.picks / kTermsPerBlock)) {}

void LongSums::FindBlockEnds(const uint32_t* rows, size_t count) {
  block_end_count_ = FindFullBlocks(rows, count, counters_.data(), block_ends_.data<uint32_t>());
  if (block_end_count_ == 0) return;
  if (!slots_) AllocateSlots();
  const size_t known = long_row_count_;
  for (const uint32_t end : block_ends()) AddLongRow(rows[end]);
  const size_t each = addressing_.planes * addressing_.width;
  if (!totals_) totals_ = Buffer::Of<double>(uint64_t{each} * long_row_count_);
  FillElements(TotalsOf(known, 0), 0, sizeof(double), (long_row_count_ - known) * each);
}

void LongSums::Reserve() {
  AllocateSlots();
  totals_ = Buffer::Of<double>(uint64_t{addressing_.width} * most_long_rows_);
}

void LongSums::Add(const RowScatter& picks) {
  for (size_t pick = 0; (pick = SumUntilBlockIsFull(picks, pick, counters_.data())) < picks.count;
       ++pick) {
    const uint32_t row = picks.to[pick];
    if (AddLongRow(row)) FillElements(TotalsOf(SlotOf(row), 0), 0, sizeof(double), picks.width);
    EndBlock(picks.out, 0, row);
  }
}

void LongSums::EndBlock(uint8_t* plane_data, size_t plane, uint32_t row) const {
  const size_t width = addressing_.width;
  MoveToTotals(reinterpret_cast<float*>(plane_data) + row * width, TotalsOf(SlotOf(row), plane),
               width);
}

void LongSums::Finish(uint8_t* table) const {
  const size_t width = addressing_.width;
  for (size_t slot = 0; slot < long_row_count_; ++slot) {
    for (size_t plane = 0; plane < addressing_.planes; ++plane) {
      const size_t row = plane * addressing_.rows + long_rows_.data<uint32_t>()[slot];
      AddTotals(reinterpret_cast<float*>(table) + row * width, TotalsOf(slot, plane), width);
    }
  }
}

void LongSums::AllocateSlots() {
  long_rows_ = Buffer::Of<uint32_t>(most_long_rows_);
  slots_ = Buffer::Of<uint32_t>(size_t{1} << slot_bits_);
  FillElements(slots_.data(), kSkipped, sizeof(uint32_t), size_t{1} << slot_bits_);
}

bool LongSums::AddLongRow(uint32_t row) {
  uint32_t& slot = SlotOf(row);
  if (slot != kSkipped) return false;
  slot = static_cast<uint32_t>(long_row_count_++);
  long_rows_.data<uint32_t>()[slot] = row;
  return true;
}

uint32_t& LongSums::SlotOf(uint32_t row) const {
  const uint32_t mask = (uint32_t{1} << slot_bits_) - 1;
  for (uint32_t place = HashOfRow(row, slot_bits_);; place = (place + 1) & mask) {
    uint32_t& slot = slots_.data<uint32_t>()[place];
    if (slot == kSkipped || long_rows_.data<uint32_t>()[slot] == row) return slot;
  }
}

double* LongSums::TotalsOf(size_t slot, size_t plane) const {
  return totals_.data<double>() + (slot * addressing_.planes + plane) * addressing_.width;
}

bool MayHaveLongRows(const uint32_t* rows, size_t count) {
  // Rows share the counters by a hash. With at most 16 picks for each counter on average, several
  // short rows seldom add up to look like a long one.
  const int bits = std::bit_width(count / 16 + 1);
  return MayFillBlock(rows, count, ClearedCounters(size_t{1} << bits).data(), bits);
}

}  // namespace strew
