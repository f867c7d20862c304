// If only a few elements are kept, most of the row is never sorted. The row is cut into blocks, and
// one pass finds each block's best element, its peak. The best k elements must lie in the k blocks
// with the best peaks, and be no worse than the kth peak. Only those candidates are sorted, so the
// speed hardly depends on the order of the input.
#include "kernels/row_order.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/buffer.h"
#include "core/threads.h"
#include "kernels/copy.h"
#include "kernels/keys.h"
#include "kernels/lane_bits.h"
#include "kernels/reduce.h"
#include "kernels/sort.h"

namespace strew {
namespace {

using tuning::kStagedBlock;

// The length of a block, or 0 if it is quicker to sort the whole row.
size_t BlockLengthOf(const RowOrder& order) {
  if (order.length <= tuning::kLongestRowToSortWhole) return 0;
  const size_t share = order.length / order.kept;
  const auto balanced = static_cast<size_t>(tuning::kBlockPerRootOfShare * std::sqrt(share));
  return std::min({share / 2, balanced, kStagedBlock}) / 4 * 4;
}

// The byte offset of each array in the scratch space. The SortItems are at offset 0.
struct ScratchLayout {
  uint64_t spare;
  uint64_t keys;
  uint64_t peaks;
  uint64_t positions;
  uint64_t bytes = 0;

  HWY_NOINLINE ScratchLayout(const RowOrder& order, size_t block) {
    const auto append = [&](uint64_t size) { return bytes += (size + kReadSlack + 63) / 64 * 64; };
    const uint64_t key_bytes = SizeOf(KeyType(order.dtype));
    const uint64_t blocks = block == 0 ? 0 : order.length / block + 1;
    const uint64_t sorted =
        block == 0 ? order.length : std::max<uint64_t>(blocks, uint64_t{order.kept} * block);
    spare = append(sorted * sizeof(SortItem));
    const uint64_t after_spare = append(sorted * sizeof(SortItem));
    const bool shares_spare = block == 0 && key_bytes == sizeof(uint32_t);
    keys = shares_spare ? spare : after_spare;
    peaks = append(shares_spare ? 0 : sorted * key_bytes);
    positions = append(blocks * key_bytes);
    append(block == 0 ? 0 : sorted * sizeof(uint32_t));
  }
};

// Moves the keys that are at most `limit` to the front of `keys`, and returns how many there are.
// Their positions, counted from `first`, go to `positions`.
template <class Key>
size_t KeepUpTo(Key* keys, size_t count, Key limit, uint32_t first, uint32_t* positions) {
  const Full<Key> d;
  size_t found = 0;
  for (size_t base = 0; base < count; base += 32) {
    const size_t lanes = std::min<size_t>(count - base, 32);
    uint32_t worse = 0;
    for (size_t i = 0; i < lanes; i += kLanes<Key>) {
      worse |= LaneBits(d, hn::Gt(hn::LoadU(d, keys + base + i), hn::Set(d, limit))) << i;
    }
    for (uint32_t left = ~worse & (~0U >> (32 - lanes)); left != 0; left &= left - 1) {
      const size_t at = base + std::countr_zero(left);
      keys[found] = keys[at];
      positions[found++] = first + static_cast<uint32_t>(at);
    }
  }
  return found;
}

class RowOrderer {
 public:
  RowOrderer(const RowOrder& order, uint8_t* scratch, bool may_split)
      : order_(order),
        block_(BlockLengthOf(order)),
        size_(SizeOf(order.dtype)),
        key_bytes_(SizeOf(KeyType(order.dtype))),
        may_split_(may_split),
        best_of_(
            ReduceKernelsFor(order.descending ? Reduce::kMax : Reduce::kMin, order.dtype).across),
        least_of_(ReduceKernelsFor(Reduce::kMin, KeyType(order.dtype)).across) {
    const ScratchLayout layout(order, block_);
    items_ = reinterpret_cast<SortItem*>(scratch);
    spare_ = reinterpret_cast<SortItem*>(scratch + layout.spare);
    keys_ = scratch + layout.keys;
    peaks_ = scratch + layout.peaks;
    positions_ = reinterpret_cast<uint32_t*>(scratch + layout.positions);
  }

  void Order(const uint8_t* row, uint8_t* values, uint32_t* indices) const {
    const size_t kept = order_.kept;
    // If no positions are wanted, 32-bit values are sorted as the payloads of their keys, which
    // saves a gather.
    const bool carries_values = indices == nullptr && size_ == sizeof(uint32_t) && block_ == 0;
    if (block_ == 0) MakeKeys(row, order_.dtype, order_.length, order_.descending, keys_);
    Sort(keys_, block_ == 0 ? order_.length : Shortlist(row),
         carries_values ? reinterpret_cast<const uint32_t*>(row) : nullptr);
    if (carries_values) return TakePayloads(items_, kept, reinterpret_cast<uint32_t*>(values));

    if (indices == nullptr) indices = &spare_->payload;
    TakePayloads(items_, kept, indices);
    for (size_t i = 0; block_ != 0 && i < kept; ++i) indices[i] = positions_[indices[i]];
    if (values == nullptr) return;
    PickRows({.out = values, .source = row, .from = indices, .count = kept, .row_bytes = size_});
  }

 private:
  void Sort(const uint8_t* keys, size_t count, const uint32_t* payloads = nullptr) const {
    SortRows({reinterpret_cast<const uint32_t*>(keys), count, key_bytes_ / 4, key_bytes_ == 8},
             items_, spare_, may_split_, payloads);
  }

  // Writes the keys of one block, and returns its length.
  size_t KeysOfBlock(const uint8_t* row, size_t block, uint8_t* keys) const {
    const size_t count = std::min(block_, order_.length - block * block_);
    MakeKeys(row + block * block_ * size_, order_.dtype, count, order_.descending, keys);
    return count;
  }

  uint64_t PeakOf(size_t block) const {
    return key_bytes_ == 8 ? ReadUnaligned<uint64_t>(peaks_ + block * 8)
                           : ReadUnaligned<uint32_t>(peaks_ + block * 4);
  }

  // Writes the key of each block's best element to `peaks_`.
  void FindPeaks(const uint8_t* row, size_t blocks) const {
    const size_t direct = size_ == key_bytes_ ? order_.length / block_ : 0;
    const uint64_t bytes_each = may_split_ ? block_ * size_ : 0;
    ParallelFor(direct, bytes_each, [&](size_t begin, size_t end) {
      best_of_(peaks_ + begin * size_, row + begin * block_ * size_, end - begin, block_,
               order_.worst);
    });
    MakeKeys(peaks_, order_.dtype, direct, order_.descending, peaks_);
    // The first pass reduced values, not keys, so a block's minimum is NaN if any element is.
    // Blocks whose peak might be such a NaN are reduced again by their keys, as are those that the
    // first pass left out.
    const uint64_t least_nan_key = uint64_t{0xFFC} << (8 * key_bytes_ - 12);
    ParallelFor(blocks, direct == 0 ? bytes_each : 0, [&](size_t block, size_t end) {
      alignas(16) uint8_t keys[kStagedBlock * sizeof(uint64_t) + kReadSlack];
      for (; block < end; ++block) {
        if (block < direct && PeakOf(block) < least_nan_key) continue;
        least_of_(peaks_ + block * key_bytes_, keys, 1, KeysOfBlock(row, block, keys),
                  ~uint64_t{0});
      }
    });
  }

  // Lists the keys and positions of the candidates, which include every element that will be kept.
  // Returns how many there are.
  size_t Shortlist(const uint8_t* row) const {
    const size_t blocks = (order_.length - 1) / block_ + 1;
    FindPeaks(row, blocks);
    Sort(peaks_, blocks);
    const size_t last = items_[order_.kept - 1].payload;
    const uint64_t limit = PeakOf(last);
    size_t found = 0;
    for (size_t block = 0; block < blocks; ++block) {
      if (PeakOf(block) > limit || (PeakOf(block) == limit && block > last)) continue;
      uint8_t* keys = keys_ + found * key_bytes_;
      const size_t count = KeysOfBlock(row, block, keys);
      const auto keep = [&]<class Key>(Key most) {
        return KeepUpTo(reinterpret_cast<Key*>(keys), count, most,
                        static_cast<uint32_t>(block * block_), positions_ + found);
      };
      found += key_bytes_ == 8 ? keep(limit) : keep(static_cast<uint32_t>(limit));
    }
    return found;
  }

  RowOrder order_;
  size_t block_;
  size_t size_;
  size_t key_bytes_;
  bool may_split_;
  decltype(ReduceKernels::across) best_of_;
  decltype(ReduceKernels::across) least_of_;
  SortItem* items_;
  SortItem* spare_;
  uint8_t* keys_;
  uint8_t* peaks_;
  uint32_t* positions_;
};

}  // namespace

uint64_t ScratchBytesFor(const RowOrder& order) {
  return ScratchLayout(order, BlockLengthOf(order)).bytes;
}

void OrderRows(const RowOrder& order, const uint8_t* source, size_t rows, uint8_t* scratch,
               bool may_split, uint8_t* values, uint32_t* indices) {
  const RowOrderer orderer(order, scratch, may_split);
  const size_t size = SizeOf(order.dtype);
  for (size_t row = 0; row < rows; ++row) {
    orderer.Order(source + row * order.length * size,
                  values == nullptr ? nullptr : values + row * order.kept * size,
                  indices == nullptr ? nullptr : indices + row * order.kept);
  }
}

}  // namespace strew
