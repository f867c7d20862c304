// The rows of a vector index, in lists that grow and shrink at a constant cost for each row.
//
// All rows lie in one table, whose places are called slots. The slots are cut into pages, and a
// list is a chain of pages, of which only the last has room. A removed row's slot is filled by the
// last row of its list, so there are never any holes to skip or to clean up. Whenever the table is
// rearranged, each list's pages become neighbours, and a search reads them as one run.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/array.h"
#include "core/buffer.h"
#include "core/indexing.h"
#include "search/id_table.h"

namespace strew {

class ListStore {
 public:
  // What is kept for each row. An id is a double. A tag is a uint32, which exists only while the
  // rows are being clustered, and starts as kSkipped. The others are for RowCodec.
  enum Column : uint8_t { kIds, kScales, kBiases, kCodes, kTags, kColumnCount };
  // The bytes that a row has in each column.
  using Layout = std::array<size_t, kColumnCount>;

  ListStore(const Layout& layout, size_t list_count);

  size_t size() const { return size_; }
  size_t list_count() const { return list_sizes_.size(); }
  const uint32_t* list_sizes() const { return list_sizes_.data(); }
  // No slot from this one on holds a row.
  size_t slot_count() const { return used_pages_ * kPageSlots; }
  const Layout& layout() const { return layout_; }
  const Buffer& buffer(Column column) const { return columns_[column]; }
  template <class T = uint8_t>
  T* At(Column column, size_t slot) const {
    return reinterpret_cast<T*>(columns_[column].data() + slot * layout_[column]);
  }
  double IdAt(size_t slot) const { return *At<double>(kIds, slot); }
  uint32_t& TagAt(size_t slot) const { return *At<uint32_t>(kTags, slot); }

  // The slot of the row with this id, or kSkipped.
  uint32_t Find(double id) const { return ids_.Find(At<double>(kIds, 0), id); }
  // The list of the row in this slot, or kSkipped if there is no row.
  uint32_t ListAt(size_t slot) const;
  // Whether two rows differ only in their ids and tags.
  bool HaveSameVector(size_t slot, size_t other) const;
  // A whole number below 2^53, which is the same for such rows. It can be the key of an IdTable.
  double HashOfVector(size_t slot) const;
  // Appends the runs of slots that make up a list, each as its begin and its end.
  void AppendRuns(uint32_t list, Array<uint32_t>& runs) const;

  // Makes room for `more` rows, in whichever lists. If that fails, nothing has changed.
  void Reserve(size_t more);
  // Gives a slot to an id that has none. The caller has reserved it, and fills its columns.
  uint32_t Append(double id, uint32_t list) noexcept;
  void Erase(uint32_t slot) noexcept;
  // Gives back memory if most of it is unused.
  void Shrink() noexcept;

  void AddTags();
  void DropTags() noexcept;
  // Moves every row to the list that its tag names. If that fails, nothing has changed.
  void RegroupByTags(size_t list_count);

 private:
  static constexpr size_t kPageSlots = 16;
  static constexpr Column kVectorColumns[] = {kScales, kBiases, kCodes};

  struct Page {
    uint32_t list;      // kSkipped if the page is free.
    uint32_t previous;  // The next page in the chain of its list, or of free pages.
  };

  static uint64_t SlotsFor(uint64_t rows, size_t list_count);
  Page& PageAt(size_t page) const { return pages_.data<Page>()[page]; }
  uint32_t LastSlotOf(uint32_t list) const;
  // Takes the next slot of a list.
  uint32_t Extend(uint32_t list) noexcept;
  void Rearrange(uint64_t capacity, size_t list_count, bool by_tags);
  void Permute(uint32_t* targets, uint8_t* spare) noexcept;

  Layout layout_;
  std::array<Buffer, kColumnCount> columns_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  IdTable ids_;
  Buffer pages_;
  size_t used_pages_ = 0;
  uint32_t free_page_ = kSkipped;
  Array<uint32_t> list_sizes_;
  Array<uint32_t> last_pages_;
};

}  // namespace strew
