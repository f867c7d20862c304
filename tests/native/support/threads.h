#pragma once

#include "core/threads.h"
#include "support/checks.h"

namespace strew::test {

// While one lives, the pool has `count` threads.
class Threads {
 public:
  explicit Threads(int count) { Require(StartThreads(count) == count, "the threads start"); }
  Threads(const Threads&) = delete;
  ~Threads() { StopThreads(); }
};

}  // namespace strew::test
