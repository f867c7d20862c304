// Replaces the global `new` and `delete` with ones that keep free lists of small blocks. Every op
// allocates and frees several small objects, and in the threaded build each call to malloc or free
// takes a lock.
#include <malloc.h>

#include <cstdlib>
#include <new>

#include "core/tuning.h"

namespace {

using strew::tuning::kLargestKeptRecord;

// Small sizes are rounded up to a multiple of this, and each multiple has a list.
constexpr size_t kSizeClassBytes = 32;

// A free block, whose own memory holds the link.
struct FreeBlock {
  FreeBlock* next;
  size_t count;  // The length of the list from this block on.
};

// List k has blocks of at least k * kSizeClassBytes. Each thread has its own lists, so they need no
// lock; in practice a worker allocates only as it starts, for Embind.
thread_local FreeBlock* free_lists[kLargestKeptRecord / kSizeClassBytes + 1] = {};

// Gives every kept block back to malloc.
void FreeKeptBlocks() {
  for (FreeBlock*& list : free_lists) {
    while (list != nullptr) {
      FreeBlock* const next = list->next;
      std::free(list);
      list = next;
    }
  }
}

}  // namespace

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  if (bytes < kLargestKeptRecord) {
    const size_t size_class = bytes / kSizeClassBytes + 1;
    if (FreeBlock* const block = free_lists[size_class]) {
      free_lists[size_class] = block->next;
      return block;
    }
    bytes = size_class * kSizeClassBytes;
  }
  // A kept block may lie between two free ranges, which a large request needs as one.
  if (bytes >= strew::tuning::kLeastBytesToDropRecords) FreeKeptBlocks();
  if (void* const block = std::malloc(bytes)) return block;
  FreeKeptBlocks();
  return std::malloc(bytes);
}

void* operator new(size_t bytes) {
  void* const block = operator new(bytes, std::nothrow);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept {
  if (block == nullptr) return;
  const size_t size_class = malloc_usable_size(block) / kSizeClassBytes;
  if (size_class > kLargestKeptRecord / kSizeClassBytes) return std::free(block);
  FreeBlock*& list = free_lists[size_class];
  const size_t count = list != nullptr ? list->count : 0;
  if (count == strew::tuning::kMostKeptRecords) return std::free(block);
  list = new (block) FreeBlock{list, count + 1};
}

void operator delete(void* block, size_t /*bytes*/) noexcept { operator delete(block); }
