// Watches and steers `operator new`, which heap.cc replaces.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew::test {

size_t LiveAllocations();

// Every new block is filled with this byte, so a result that depends on it was never written.
void SetFreshByte(uint8_t byte);

// While one lives, the allocation numbered `first` fails, and if `persists`, so do all after it.
class FailingAllocations {
 public:
  FailingAllocations(size_t first, bool persists);
  FailingAllocations(const FailingAllocations&) = delete;
  ~FailingAllocations();

  bool HasFailed() const;
};

}  // namespace strew::test
