#include "core/threads.h"

#ifdef STREW_THREADS

#include <pthread.h>

#include <atomic>
#include <vector>

namespace strew {
namespace {

// Threads claim tasks from a shared counter. The calling thread claims tasks too, so it never waits
// for a worker to wake up. The pool is aligned to a cache line of its own, since workers poll it.
class alignas(64) Pool {
 public:
  int size() const { return static_cast<int>(workers_.size()) + 1; }
  bool is_busy() const { return unfinished_ > 0; }

  void Grow(int count) {
    workers_.reserve(static_cast<size_t>(std::max(count, 1)));
    while (size() < count) {
      pthread_t worker{};
      if (pthread_create(&worker, nullptr, Serve, this) != 0) return;
      workers_.push_back(worker);
    }
  }

  void Stop() {
    unclaimed_ = kStopping;
    WakeAll();
    for (const pthread_t worker : workers_) pthread_join(worker, nullptr);
    workers_.clear();
    unclaimed_ = 0;
  }

  void Run(size_t count, const Task& task) {
    task_ = &task;
    count_ = count;
    unfinished_ = count;
    unclaimed_ = count;
    if (sleepers_ > 0) WakeAll();
    Drain();
    // Spin, since a browser's main thread may not sleep. Each worker has at most one task to
    // finish.
    while (unfinished_ > 0) {
    }
  }

 private:
  // A value of `unclaimed_` that tells the workers to exit.
  static constexpr size_t kStopping = SIZE_MAX;

  static void* Serve(void* self) {
    auto& pool = *static_cast<Pool*>(self);
    while (pool.unclaimed_ != kStopping) {
      pool.AwaitWork();
      pool.Drain();
    }
    return nullptr;
  }

  void Drain() {
    size_t left = unclaimed_;
    while (left > 0 && left != kStopping) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      // `task_` and `count_` are safe to read now: Run cannot return until this task is finished.
      (*task_)(count_ - left);
      --unfinished_;
      left = unclaimed_;
    }
  }

  void AwaitWork() {
    for (int poll = 0; poll < tuning::kPollsBeforeSleep; ++poll) {
      if (unclaimed_ > 0) return;
    }
    ++sleepers_;
    SleepWhileIdle();
    --sleepers_;
  }

#ifdef __wasm__
  // These use wasm's wait and notify directly. A condition variable needs a mutex, and the main
  // thread would spin on that while a descheduled worker held it. The wait's expected value must
  // be a constant: with a variable, code from Node 20's baseline compiler never sleeps.
  int32_t* futex() { return reinterpret_cast<int32_t*>(&unclaimed_); }
  void SleepWhileIdle() { __builtin_wasm_memory_atomic_wait32(futex(), 0, -1); }
  void WakeAll() { __builtin_wasm_memory_atomic_notify(futex(), ~0U); }
#else
  void SleepWhileIdle() { unclaimed_.wait(0); }
  void WakeAll() { unclaimed_.notify_all(); }
#endif

  std::vector<pthread_t> workers_;
  const Task* task_ = nullptr;
  size_t count_ = 0;
  std::atomic<size_t> unclaimed_ = 0;
  std::atomic<size_t> unfinished_ = 0;
  std::atomic<int32_t> sleepers_ = 0;
};

Pool pool;

}  // namespace

int StartThreads(int count) {
  pool.Grow(count);
  return pool.size();
}

void StopThreads() { pool.Stop(); }

int ThreadCount() { return pool.size(); }

bool IsPoolBusy() { return pool.is_busy(); }

void RunTasks(size_t count, Task task) { pool.Run(count, task); }

}  // namespace strew

#endif
