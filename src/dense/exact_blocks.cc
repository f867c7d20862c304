#include "dense/exact_blocks.h"

#include "dense/reduce.h"

namespace strew {
namespace {

Int128 ElementAt(const uint8_t* elements, size_t at, DType dtype) {
  if (dtype == DType::kInt32) return reinterpret_cast<const int32_t*>(elements)[at];
  if (dtype == DType::kUint32) return reinterpret_cast<const uint32_t*>(elements)[at];
  if (dtype == DType::kInt64) return reinterpret_cast<const int64_t*>(elements)[at];
  return reinterpret_cast<const uint64_t*>(elements)[at];
}

// For the rare block in which the vector kernels may have overflowed.
Int128 SlowSum(const uint8_t* source, size_t first, size_t count, size_t stride, DType dtype) {
  Int128 total = 0;
  for (size_t k = 0; k < count; ++k) total += ElementAt(source, first + k * stride, dtype);
  return total;
}

}  // namespace

bool SumBlockExactly(uint8_t* out, const uint8_t* source, const AxisSplit& split, DType dtype) {
  OverflowWatch watch;
  ReduceBlock(out, source, split, Reduce::kSum, dtype, &watch);
  if (!watch.may_have_overflowed) return true;
  const auto [outer, length, inner] = split;
  for (size_t at = 0; at < outer * inner; ++at) {
    const size_t first = at / inner * length * inner + at % inner;
    if (SlowSum(source, first, length, inner, dtype) != ElementAt(out, at, dtype)) return false;
  }
  return true;
}

void SumColumnsWide(Int128* totals, const uint8_t* source, size_t rows, size_t width, DType dtype) {
  alignas(16) uint8_t sums[kMostWideTotals * sizeof(uint64_t)];
  OverflowWatch watch;
  ReduceBlock(sums, source, {1, rows, width}, Reduce::kSum, dtype, &watch);
  const bool is_exact = !watch.may_have_overflowed;
  for (size_t at = 0; at < width; ++at)
    totals[at] = is_exact ? ElementAt(sums, at, dtype) : SlowSum(source, at, rows, width, dtype);
}

}  // namespace strew
