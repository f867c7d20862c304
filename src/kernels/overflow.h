// Kernels that show, at almost no cost, that an integer sum did not overflow.
//
// They add as usual, and watch that every running total stays within half of its dtype's range.
// From there no single term can wrap a total back into that half, so a sum that never left it is
// exact. A sum that did leave it may still be exact; dense/exact_totals.h finds out.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

// Shared by all the threads of one call.
struct OverflowWatch {
  std::atomic<bool> may_have_overflowed = false;

  void Report(bool is_exact) {
    if (!is_exact) may_have_overflowed = true;
  }
};

// A number k for which every one of the integers or bools is from -2^k to 2^k. It is the least
// such number, or one more.
int MagnitudeBits(const void* values, DType dtype, size_t count);

// Shifts each value right, keeping its sign if `is_signed`, and then ANDs it with `mask`.
void KeepBits(uint64_t* values, size_t count, bool is_signed, int shift, uint64_t mask);

// The sums of ReduceKernels. Each returns whether its totals are certainly exact.
struct WatchedSumKernels {
  bool (*across)(void* out, const void* source, size_t runs, size_t length);
  bool (*down)(void* totals, const void* source, size_t stride, size_t rows, size_t width);
  // Watches running totals that another kernel has computed from `terms`.
  bool (*running)(const void* totals, const void* terms, size_t count);
};

// For integers of 32 and 64 bits.
WatchedSumKernels WatchedSumKernelsFor(DType dtype);

}  // namespace strew
