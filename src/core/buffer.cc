#include "core/buffer.h"

#include <iterator>
#include <limits>
#include <new>

#include "core/error.h"
#include "core/tuning.h"

namespace strew {
namespace {

// With data aligned to a cache line, rows of 16, 32 or 64 floats span the fewest lines.
constexpr size_t kAlignment = 64;
constexpr size_t kPage = 4096;
// A little under 4 GiB, so that adding our header and the allocator's cannot overflow 32 bits.
constexpr uint64_t kLargestBlock = (uint64_t{1} << 32) - (uint64_t{1} << 20);

uint64_t bytes_in_use = 0;
uint64_t memory_limit = std::numeric_limits<uint64_t>::max();
uint32_t last_serial = 0;

// A hash table of the live caches, keyed by serial. Each bucket is a doubly linked list.
BufferCache* cache_lists[8192] = {};
BufferCache*& ListOf(uint32_t serial) { return cache_lists[serial % std::size(cache_lists)]; }

bool IsWithinLimit(uint64_t bytes) { return bytes_in_use + bytes <= memory_limit; }

void* TryAllocate(uint64_t bytes, size_t overhead) {
  if (bytes > kLargestBlock || !IsWithinLimit(bytes)) return nullptr;
  return ::operator new(static_cast<size_t>(bytes) + overhead, std::nothrow);
}

}  // namespace

BufferCache::BufferCache() : serial_(last_serial % UINT32_MAX + 1), next_(ListOf(serial_)) {
  last_serial = serial_;
  if (next_ != nullptr) next_->previous_ = this;
  ListOf(serial_) = this;
}

BufferCache::~BufferCache() {
  (previous_ != nullptr ? previous_->next_ : ListOf(serial_)) = next_;
  if (next_ != nullptr) next_->previous_ = previous_;
}

void BufferCache::ShedAll() {
  for (BufferCache* cache : cache_lists) {
    for (; cache != nullptr; cache = cache->next_) cache->Shed();
  }
}

bool BufferCache::IsAlive(uint32_t serial) {
  const BufferCache* cache = ListOf(serial);
  while (cache != nullptr && cache->serial_ != serial) cache = cache->next_;
  return cache != nullptr;
}

Buffer Buffer::Allocate(uint64_t bytes) {
  const size_t alignment = bytes >= tuning::kLeastBytesToAlignToPage ? kPage : kAlignment;
  const size_t overhead = sizeof(Block) + alignment + kReadSlack;
  void* memory = TryAllocate(bytes, overhead);
  if (memory == nullptr) {
    BufferCache::ShedAll();
    memory = TryAllocate(bytes, overhead);
  }
  if (memory == nullptr) {
    if (!IsWithinLimit(bytes)) {
      Fail(Code::kMemory, "{} more bytes, with {} in use, would pass maxMemoryBytes of {}", bytes,
           bytes_in_use, memory_limit);
    }
    Fail(Code::kMemory, "out of memory: no room for {} more bytes with {} in use (4 GiB at most)",
         bytes, bytes_in_use);
  }
  uint8_t* data = static_cast<uint8_t*>(memory) + sizeof(Block);
  data += (0 - reinterpret_cast<uintptr_t>(data)) % alignment;
  Buffer buffer;
  new (&BlockOf(data)) Block{1, static_cast<size_t>(bytes), memory, nullptr};
  buffer.data_ = data;
  bytes_in_use += bytes;
  return buffer;
}

Buffer& Buffer::operator=(Buffer other) noexcept {
  std::swap(data_, other.data_);
  return *this;
}

void* Buffer::Retain(void* data) noexcept {
  if (data != nullptr) ++BlockOf(data).references;
  return data;
}

void Buffer::Release(void* data) noexcept {
  if (data == nullptr || --BlockOf(data).references > 0) return;
  Block& block = BlockOf(data);
  void* const allocation = block.allocation;
  bytes_in_use -= block.bytes;
  block.~Block();
  ::operator delete(allocation);
}

uint64_t BytesInUse() { return bytes_in_use; }

void SetMemoryLimit(uint64_t bytes) { memory_limit = bytes; }

}  // namespace strew
