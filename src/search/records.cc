#include "search/records.h"

#include <cmath>
#include <cstring>

#include "kernels/copy.h"

namespace strew {
namespace {

using enum ListStore::Column;

constexpr ListStore::Column kStoredColumns[] = {kIds, kScales, kBiases, kCodes};

}  // namespace

void ListSlots(const ListStore& store, uint32_t* slots) {
  Array<uint32_t> runs;
  for (uint32_t list = 0; list < store.list_count(); ++list) store.AppendRuns(list, runs);
  for (size_t run = 0; run < runs.size(); run += 2) {
    for (uint32_t slot = runs[run]; slot < runs[run + 1]; ++slot) *slots++ = slot;
  }
}

void WriteRecords(const ListStore& store, const uint32_t* slots, size_t count, uint8_t* records,
                  size_t stride) {
  for (size_t at = 0; at < count; ++at) {
    uint8_t* field = records + at * stride;
    for (const auto column : kStoredColumns) {
      CopyBytes(field, store.At(column, slots[at]), store.layout()[column]);
      field += store.layout()[column];
    }
  }
}

size_t ReadRecords(VectorIndex& index, uint32_t list, const uint8_t* records, size_t count,
                   size_t stride) {
  ListStore& store = index.store();
  store.Reserve(count);
  for (size_t at = 0; at < count; ++at) {
    const uint8_t* field = records + at * stride;
    double id = 0;
    std::memcpy(&id, field, sizeof id);
    const bool is_id = !std::signbit(id) && id <= 0x1p53 && id == std::floor(id);
    if (!is_id || store.Find(id) != kSkipped) return at;
    const uint32_t slot = store.Append(id, list);
    for (const auto column : kStoredColumns) {
      CopyBytes(store.At(column, slot), field, store.layout()[column]);
      field += store.layout()[column];
    }
    if (index.codec().IsSound(store, slot)) continue;
    store.Erase(slot);
    return at;
  }
  return count;
}

}  // namespace strew
