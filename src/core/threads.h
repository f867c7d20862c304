// The thread pool. Without STREW_THREADS everything here is a plain call.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/function_ref.h"
#include "core/tuning.h"

namespace strew {

#ifdef STREW_THREADS

// Brings the pool to `count` threads, the caller included. Returns how many it has.
int StartThreads(int count);
void StopThreads();
int ThreadCount();
// Whether the pool is running tasks, whose work cannot be split again.
bool IsPoolBusy();

using Task = FunctionRef<void(size_t index)>;

// Calls `task(i)` once for each i below `count`, and returns when all are done.
void RunTasks(size_t count, Task task);

// For sections of a few instructions.
class SpinLock {
 public:
  template <class Section>
  void Hold(const Section& section) {
    while (held_.exchange(true)) {
    }
    section();
    held_ = false;
  }

 private:
  std::atomic<bool> held_ = false;
};

#else

struct SpinLock {
  template <class Section>
  void Hold(const Section& section) {
    section();
  }
};

inline int StartThreads(int /*count*/) { return 1; }
constexpr int ThreadCount() { return 1; }
constexpr bool IsPoolBusy() { return false; }

#endif

// Whether work that moves about `bytes` gains more from other threads than waking them costs.
inline bool IsWorthSplitting(uint64_t bytes) {
  return ThreadCount() > 1 && bytes >= tuning::kLeastBytesToSplit && !IsPoolBusy();
}

// Calls `body(begin, end)` on ranges that cover [0, count), at most `per_thread` for each thread.
// The body must not throw or allocate, and its results must not depend on where ranges end.
template <class Body>
void ParallelFor(size_t count, [[maybe_unused]] uint64_t bytes_each, const Body& body,
                 [[maybe_unused]] size_t per_thread = tuning::kTasksPerThread) {
#ifdef STREW_THREADS
  if (count > 1 && IsWorthSplitting(count * bytes_each)) {
    const size_t tasks = std::min(count, per_thread * static_cast<size_t>(ThreadCount()));
    const auto task = [&](uint64_t index) {
      body(static_cast<size_t>(count * index / tasks),
           static_cast<size_t>(count * (index + 1) / tasks));
    };
    RunTasks(tasks, task);
    return;
  }
#endif
  if (count > 0) body(size_t{0}, count);
}

}  // namespace strew
