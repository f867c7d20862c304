// What must hold for any call at all. The seeded tests and the fuzzers share these.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "core/error.h"
#include "ops/run.h"
#include "support/case.h"

namespace strew::test {

// A broken promise. It fails a test, and ends a fuzzer with its message.
struct Violation : std::logic_error {
  explicit Violation(const String& promise) : std::logic_error(promise.c_str()) {}
};
void Require(bool holds, const char* promise);

// What `body` failed with, if it did. The error must be fit to show.
void RequireClear(const Error& error);
template <class Body>
std::optional<Error> ErrorOf(const Body& body) {
  try {
    body();
    return std::nullopt;
  } catch (const Error& error) {
    RequireClear(error);
    return error;
  }
}

class LeakCheck {
 public:
  LeakCheck();
  // Requires that all that was allocated since has been freed, but for the caches of older tensors.
  void RequireNone() const;

 private:
  size_t allocations_;
  uint64_t bytes_;
};

// While one lives, buffers may take only `bytes` more.
class MemoryLimit {
 public:
  explicit MemoryLimit(uint64_t bytes) { SetMemoryLimit(BytesInUse() + bytes); }
  MemoryLimit(const MemoryLimit&) = delete;
  ~MemoryLimit() { SetMemoryLimit(UINT64_MAX); }
};

// Plans and runs, as the bindings do. It allocates nothing of its own.
Outputs Run(const OpDef& op, const Call& call);
Outputs Run(const Case& drawn);

// Whether shape, dtype and bits agree; any NaN equals any other.
bool AreSame(const Tensor& a, const Tensor& b);
bool AreSame(const Outputs& a, const Outputs& b);

// A case with storage of its own, and so with nothing remembered about its indices.
Case DeepCopy(const Case& drawn);
void RequireSameInputs(const Case& drawn, const Case& original);

// Plans without storage, and again with some sizes unknown, which must not change the known ones.
// Returns the plan if there is one.
std::optional<Plan> CheckPlan(const Case& drawn, Choices& choose);

// Runs a populated case repeatedly, so that caches come into play, on differently dirty memory.
// The results must agree with each other and with the plan, and nothing else may be written.
// Returns whether it ran without an error.
bool CheckRun(const Case& drawn);

// Draws a small call of `op`, with `damages` changes, and checks its plan and, if that is small,
// its run; also that nothing is left allocated. Returns whether it ran without an error.
bool CheckDrawnCall(const OpDef& op, Choices& choose, int damages);

}  // namespace strew::test
