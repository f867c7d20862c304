#include "support/heap.h"

#include <cstdlib>
#include <cstring>
#include <new>

namespace strew::test {
namespace {

// Per thread, as libFuzzer allocates on threads of its own, and the pool's workers never do.
thread_local size_t live = 0;
thread_local uint8_t fresh_byte = 0;
thread_local struct {
  bool is_armed = false;
  bool persists = false;
  size_t first = 0;
  size_t seen = 0;
} failures;

void* Allocate(size_t bytes) noexcept {
  if (failures.is_armed) {
    const size_t number = failures.seen++;
    if (failures.persists ? number >= failures.first : number == failures.first) return nullptr;
  }
  void* block = std::malloc(bytes);
  if (block == nullptr) return nullptr;
  ++live;
  return std::memset(block, fresh_byte, bytes);
}

void* AllocateOrThrow(size_t bytes) {
  if (void* block = Allocate(bytes)) return block;
  throw std::bad_alloc();
}

void Free(void* block) noexcept {
  if (block != nullptr) --live;
  std::free(block);
}

}  // namespace

size_t LiveAllocations() { return live; }

void SetFreshByte(uint8_t byte) { fresh_byte = byte; }

FailingAllocations::FailingAllocations(size_t first, bool persists) {
  failures = {true, persists, first, 0};
}

FailingAllocations::~FailingAllocations() { failures.is_armed = false; }

bool FailingAllocations::HasFailed() const { return failures.seen > failures.first; }

}  // namespace strew::test

using strew::test::Allocate;
using strew::test::AllocateOrThrow;
using strew::test::Free;

void* operator new(size_t bytes) { return AllocateOrThrow(bytes); }
void* operator new[](size_t bytes) { return AllocateOrThrow(bytes); }
void* operator new(size_t bytes, const std::nothrow_t&) noexcept { return Allocate(bytes); }
void* operator new[](size_t bytes, const std::nothrow_t&) noexcept { return Allocate(bytes); }
void operator delete(void* block) noexcept { Free(block); }
void operator delete[](void* block) noexcept { Free(block); }
void operator delete(void* block, size_t) noexcept { Free(block); }
void operator delete[](void* block, size_t) noexcept { Free(block); }
