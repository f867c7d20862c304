// `new` and `delete`, which keep a few small blocks of each size at hand. An op makes and frees
// several, and with threads every trip to the allocator takes a lock.
#include <malloc.h>

#include <cstdlib>
#include <new>

#include "core/tuning.h"

namespace {

using strew::tuning::kLargestKeptRecord;

constexpr size_t kStep = 32;

struct Kept {
  Kept* next;
  size_t count;  // Of this one and those after it.
};

// List k has blocks of at least k steps. A worker allocates only as it starts, for Embind.
thread_local Kept* kept[kLargestKeptRecord / kStep + 1] = {};

void DropKept() {
  for (Kept*& list : kept) {
    while (list != nullptr) {
      Kept* const next = list->next;
      std::free(list);
      list = next;
    }
  }
}

}  // namespace

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  if (bytes < kLargestKeptRecord) {
    const size_t steps = bytes / kStep + 1;
    if (Kept* const block = kept[steps]) {
      kept[steps] = block->next;
      return block;
    }
    bytes = steps * kStep;
  }
  if (bytes >= strew::tuning::kLeastBytesToDropRecords) DropKept();
  if (void* const block = std::malloc(bytes)) return block;
  DropKept();
  return std::malloc(bytes);
}

void* operator new(size_t bytes) {
  void* const block = operator new(bytes, std::nothrow);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept {
  if (block == nullptr) return;
  const size_t steps = malloc_usable_size(block) / kStep;
  if (steps > kLargestKeptRecord / kStep) return std::free(block);
  Kept*& list = kept[steps];
  const size_t count = list != nullptr ? list->count : 0;
  if (count == strew::tuning::kMostKeptRecords) return std::free(block);
  list = new (block) Kept{list, count + 1};
}

void operator delete(void* block, size_t /*bytes*/) noexcept { operator delete(block); }
