#include "core/items.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>

namespace strew {

// The smallest capacity, so that a short list allocates only once.
constexpr size_t kLeastBytes = 32;

struct alignas(std::max_align_t) Items::Header {
  size_t references;
  size_t size;
  size_t capacity;
  size_t item_bytes;
  Destructor destructor;
};

Items::Header& Items::HeaderOf(void* first) { return static_cast<Header*>(first)[-1]; }

// The old items are released last, since `other` may be a member of one of them.
// NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
Items& Items::operator=(const Items& other) noexcept {
  Release(std::exchange(first_, Retain(other.first_)));
  return *this;
}

Items& Items::operator=(Items&& other) noexcept {
  Release(std::exchange(first_, std::exchange(other.first_, nullptr)));
  return *this;
}

void* Items::Reserve(size_t count, size_t item_bytes, Destructor destructor) {
  const size_t size = this->size();
  if (count > (first_ != nullptr ? HeaderOf(first_).capacity - size : 0)) {
    constexpr uint64_t kMostBytes = INT32_MAX;
    const uint64_t capacity = uint64_t{size} + std::max({count, size, kLeastBytes / item_bytes});
    if (count > kMostBytes || capacity * item_bytes > kMostBytes) throw std::bad_alloc();
    void* const block = ::operator new(sizeof(Header) + capacity * item_bytes);
    void* const first =
        new (block) Header{1, size, static_cast<size_t>(capacity), item_bytes, destructor} + 1;
    if (first_ != nullptr) {
      std::memcpy(first, first_, size * item_bytes);
      ::operator delete(&HeaderOf(first_));
    }
    first_ = first;
  }
  return end();
}

void* Items::Advance() noexcept {
  void* const item = end();
  ++HeaderOf(first_).size;
  return item;
}

void* Items::EndOf(void* first) noexcept {
  if (first == nullptr) return nullptr;
  return static_cast<char*>(first) + HeaderOf(first).size * HeaderOf(first).item_bytes;
}

size_t Items::SizeOf(void* first) noexcept { return first != nullptr ? HeaderOf(first).size : 0; }

void* Items::Retain(void* first) noexcept {
  if (first != nullptr) ++HeaderOf(first).references;
  return first;
}

void Items::Release(void* first) noexcept {
  if (first == nullptr || --HeaderOf(first).references > 0) return;
  Truncate(first, 0);
  ::operator delete(&HeaderOf(first));
}

void Items::Truncate(void* first, size_t size) noexcept {
  if (SizeOf(first) <= size) return;
  Header& header = HeaderOf(first);
  while (header.destructor != nullptr && header.size > size) {
    --header.size;
    header.destructor(EndOf(first));
  }
  header.size = size;
}

}  // namespace strew
