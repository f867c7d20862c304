// The thread pool. In a build without STREW_THREADS, the same interface runs everything on the
// calling thread.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/function_ref.h"
#include "core/tuning.h"

namespace strew {

#ifdef STREW_THREADS

// Grows the pool to `count` threads, counting the caller. Returns how many threads it now has.
int StartThreads(int count);
void StopThreads();
int ThreadCount();
// Whether the pool is running tasks. Parallel loops do not nest, so a task runs its own serially.
bool IsPoolBusy();

using Task = FunctionRef<void(size_t index)>;

// Calls `task(i)` once for each i below `count`, and returns when all are done.
void RunTasks(size_t count, Task task);

// A lock for critical sections of a few instructions. A browser's main thread may not block.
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

// Whether a job that reads and writes about `bytes` is large enough to repay waking other threads.
inline bool IsWorthSplitting(uint64_t bytes) {
  return ThreadCount() > 1 && bytes >= tuning::kLeastBytesToSplit && !IsPoolBusy();
}

// Calls `body(begin, end)` on ranges that cover [0, count), at most `per_thread` for each thread.
// `bytes_each` is the memory traffic of one item, and decides whether threads are used at all.
// The body must not throw or allocate. Its results must not depend on how the ranges are cut, so
// that every thread count gives the same bits.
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
