#pragma once

#include <new>

#include "support/checks.h"
#include "support/heap.h"

namespace strew::test {

// Fails each allocation of `attempt` in turn, alone and with all that follow, until none is left.
// `prepare` makes the state for an attempt, and `inspect(state, succeeded)` looks at it afterwards.
// Only running out of memory may stop an attempt, and nothing may leak. Returns how many it
// stopped.
template <class Prepare, class Attempt, class Inspect>
size_t FailEachAllocation(const Prepare& prepare, const Attempt& attempt, const Inspect& inspect) {
  const LeakCheck leaks;
  size_t stopped = 0;
  for (const bool persists : {false, true}) {
    bool has_failed = true;
    for (size_t first = 0; has_failed; ++first) {
      {
        auto state = prepare();
        bool succeeded = false;
        std::optional<Code> code;
        {
          const FailingAllocations failing(first, persists);
          try {
            attempt(state);
            succeeded = true;
          } catch (const Error& error) {
            code = error.code;
          } catch (const std::bad_alloc&) {
            code = Code::kMemory;
          }
          has_failed = failing.HasFailed();
        }
        Require(succeeded || (has_failed && code == Code::kMemory), "only memory runs out");
        stopped += succeeded ? 0 : 1;
        inspect(state, succeeded);
      }
      leaks.RequireNone();
    }
  }
  return stopped;
}

}  // namespace strew::test
