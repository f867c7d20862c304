#include "search/list_store.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/copy.h"

namespace strew {

ListStore::ListStore(const Layout& layout, size_t list_count)
    : layout_(layout), list_sizes_(list_count, 0), last_pages_(list_count, kSkipped) {
  columns_.fill(Buffer::Allocate(0));
}

// However the rows are spread, each list that has any wastes less than a page.
uint64_t ListStore::SlotsFor(uint64_t rows, size_t list_count) {
  return (rows / kPageSlots + std::min<uint64_t>(rows, list_count)) * kPageSlots;
}

uint32_t ListStore::LastSlotOf(uint32_t list) const {
  return last_pages_[list] * kPageSlots + (list_sizes_[list] - 1) % kPageSlots;
}

uint32_t ListStore::ListAt(size_t slot) const {
  const uint32_t list = slot < slot_count() ? PageAt(slot / kPageSlots).list : kSkipped;
  if (list == kSkipped) return kSkipped;
  return slot / kPageSlots == last_pages_[list] && slot > LastSlotOf(list) ? kSkipped : list;
}

bool ListStore::HaveSameVector(size_t slot, size_t other) const {
  return std::ranges::all_of(kVectorColumns, [&](Column column) {
    return std::memcmp(At(column, slot), At(column, other), layout_[column]) == 0;
  });
}

double ListStore::HashOfVector(size_t slot) const {
  uint64_t hash = 0;
  for (const Column column : kVectorColumns) {
    const uint8_t* bytes = At(column, slot);
    const uint8_t* const end = bytes + layout_[column];
    for (uint64_t word = 0; end - bytes >= 8; bytes += sizeof word) {
      std::memcpy(&word, bytes, sizeof word);
      hash = Scramble(hash ^ word);
    }
    for (; bytes < end; ++bytes) hash = Scramble(hash ^ *bytes);
  }
  return static_cast<double>(hash >> 11);
}

void ListStore::AppendRuns(uint32_t list, Array<uint32_t>& runs) const {
  const Page* const pages = pages_.data<Page>();
  const uint32_t last = last_pages_[list];
  for (uint32_t page = last; page != kSkipped; page = pages[page].previous) {
    const uint32_t end = page == last ? LastSlotOf(list) + 1 : (page + 1) * kPageSlots;
    while (page > 0 && pages[page].previous == page - 1) --page;
    runs.push_back(page * kPageSlots);
    runs.push_back(end);
  }
}

uint32_t ListStore::Extend(uint32_t list) noexcept {
  if (list_sizes_[list]++ % kPageSlots == 0) {
    const uint32_t page = free_page_ == kSkipped
                              ? used_pages_++
                              : std::exchange(free_page_, PageAt(free_page_).previous);
    PageAt(page) = {list, std::exchange(last_pages_[list], page)};
  }
  ++size_;
  return LastSlotOf(list);
}

uint32_t ListStore::Append(double id, uint32_t list) noexcept {
  const uint32_t slot = Extend(list);
  *At<double>(kIds, slot) = id + 0;
  if (layout_[kTags] > 0) TagAt(slot) = kSkipped;
  ids_.Set(At<double>(kIds, 0), slot);
  return slot;
}

void ListStore::Erase(uint32_t slot) noexcept {
  const uint32_t list = ListAt(slot);
  const uint32_t last = LastSlotOf(list);
  ids_.Erase(At<double>(kIds, 0), slot);
  if (slot != last) {
    for (size_t column = 0; column < kColumnCount; ++column)
      CopyBytes(At(Column(column), slot), At(Column(column), last), layout_[column]);
    ids_.Set(At<double>(kIds, 0), slot);
  }
  --size_;
  if (--list_sizes_[list] % kPageSlots != 0) return;
  const uint32_t page = last_pages_[list];
  last_pages_[list] = PageAt(page).previous;
  PageAt(page) = {kSkipped, std::exchange(free_page_, page)};
}

void ListStore::Reserve(size_t more) {
  const uint64_t rows = uint64_t{size_} + more;
  if (more == 0 || SlotsFor(rows, list_count()) <= capacity_) return;
  // Growing by a share of the whole keeps the average cost of a row constant. The share is small,
  // because the memory matters more than a few more copies.
  const uint64_t roomy =
      std::max(SlotsFor(rows + rows / 8, list_count()), SlotsFor(capacity_ + capacity_ / 8, 1));
  Rearrange(roomy, list_count(), false);
}

void ListStore::Shrink() noexcept {
  const uint64_t roomy = SlotsFor(size_ + size_ / 2, list_count());
  if (roomy > capacity_ / 3) return;
  try {
    Rearrange(roomy, list_count(), false);
  } catch (...) {  // NOLINT(bugprone-empty-catch): with no room for a copy, the table stays large.
  }
}

void ListStore::AddTags() {
  columns_[kTags] = Buffer::Of<uint32_t>(capacity_);
  layout_[kTags] = sizeof(uint32_t);
  FillElements(At(kTags, 0), kSkipped, sizeof(uint32_t), capacity_);
}

void ListStore::DropTags() noexcept {
  columns_[kTags] = {};
  layout_[kTags] = 0;
}

void ListStore::RegroupByTags(size_t list_count) {
  Rearrange(std::max<uint64_t>(capacity_, SlotsFor(size_, list_count)), list_count, true);
}

// Everything is allocated before any row moves. At the same capacity, rows move within the table.
void ListStore::Rearrange(uint64_t capacity, size_t list_count, bool by_tags) {
  const bool is_in_place = capacity == capacity_;
  ListStore next(layout_, list_count);
  for (size_t column = 0; column < kColumnCount; ++column) {
    next.columns_[column] =
        is_in_place ? columns_[column] : Buffer::Allocate(capacity * layout_[column]);
  }
  next.capacity_ = static_cast<size_t>(capacity);
  next.ids_ = IdTable(next.capacity_);
  next.pages_ = Buffer::Of<Page>(capacity / kPageSlots);
  const Buffer moves = Buffer::Of<uint32_t>(capacity_);
  const Buffer spare = Buffer::Allocate(layout_[kCodes] + sizeof(double));
  Array<uint32_t> next_slots(list_count, 0);

  // Each slot's target is first its list, and then its slot.
  auto* const targets = moves.data<uint32_t>();
  for (size_t slot = 0; slot < capacity_; ++slot) {
    targets[slot] = ListAt(slot);
    if (targets[slot] == kSkipped) continue;
    if (by_tags) targets[slot] = TagAt(slot);
    ++next_slots[targets[slot]];
  }
  for (uint32_t list = 0; list < list_count; ++list) {
    for (uint32_t rows = std::exchange(next_slots[list], next.slot_count()); rows > 0; --rows)
      next.Extend(list);
  }
  for (size_t slot = 0; slot < capacity_; ++slot) {
    if (targets[slot] != kSkipped) targets[slot] = next_slots[targets[slot]]++;
  }

  if (is_in_place) Permute(targets, spare.data());
  for (size_t slot = 0, count = 1; !is_in_place && slot < capacity_; slot += count, count = 1) {
    if (targets[slot] == kSkipped) continue;
    while (slot + count < capacity_ && targets[slot + count] == targets[slot] + count) ++count;
    for (size_t column = 0; column < kColumnCount; ++column) {
      CopyBytes(next.At(Column(column), targets[slot]), At(Column(column), slot),
                count * layout_[column]);
    }
  }
  for (uint32_t slot = 0; slot < next.slot_count(); ++slot) {
    if (next.ListAt(slot) != kSkipped) next.ids_.Set(next.At<double>(kIds, 0), slot);
  }
  *this = std::move(next);
}

// Each swap puts one row where it belongs.
void ListStore::Permute(uint32_t* targets, uint8_t* spare) noexcept {
  for (size_t slot = 0; slot < capacity_; ++slot) {
    while (targets[slot] != kSkipped && targets[slot] != slot) {
      const uint32_t target = targets[slot];
      for (size_t column = 0; column < kColumnCount; ++column) {
        const size_t bytes = layout_[column];
        if (bytes == 0) continue;
        CopyBytes(spare, At(Column(column), target), bytes);
        CopyBytes(At(Column(column), target), At(Column(column), slot), bytes);
        CopyBytes(At(Column(column), slot), spare, bytes);
      }
      std::swap(targets[slot], targets[target]);
    }
  }
}

}  // namespace strew
