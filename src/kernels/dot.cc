// Each step computes as many dot products as a vector has lanes. Their sums are independent, so
// they overlap in the pipeline, and one transposition then reduces them all to a vector of results.
#include "kernels/dot.h"

#include <algorithm>

#include "kernels/four_runs.h"
#include "kernels/reducers.h"
#include "kernels/totals.h"

namespace strew {
namespace {

// Lane k is the dot product of the rows a[k] and b[k], over the columns [first, last). With
// `kSquares` they are the same rows, which then need only half the loads.
template <class T, bool kSquares>
HWY_INLINE hn::Vec<Full<T>> DotColumns(const T* const* a, const T* const* b, size_t first,
                                       size_t last) {
  constexpr size_t kStep = kLanes<T>;
  const Full<T> d;
  const auto is_in_tail = FirstLanes(d, (last - first) % kStep);
  hn::Vec<Full<T>> sums[kStep];
#pragma clang loop unroll(full)
  for (size_t k = 0; k < kStep; ++k) sums[k] = hn::Zero(d);
  const auto product = [&](size_t k, size_t column) __attribute__((always_inline)) {
    const auto x = hn::LoadU(d, a[k] + column);
    return hn::Mul(x, kSquares ? x : hn::LoadU(d, b[k] + column));
  };
  for (; first + 2 * kStep <= last; first += 2 * kStep) {
#pragma clang loop unroll(full)
    for (size_t k = 0; k < kStep; ++k)
      sums[k] = hn::Add(sums[k], hn::Add(product(k, first), product(k, first + kStep)));
  }
  if (first + kStep <= last) {
#pragma clang loop unroll(full)
    for (size_t k = 0; k < kStep; ++k) sums[k] = hn::Add(sums[k], product(k, first));
    first += kStep;
  }
  if (first < last) {
#pragma clang loop unroll(full)
    for (size_t k = 0; k < kStep; ++k)
      sums[k] = hn::Add(sums[k], hn::IfThenElseZero(is_in_tail, product(k, first)));
  }
  return ReduceEach<SumOf>(d, sums);
}

// Computes four heads of one pair of rows at a time. `kWidth` is the width of a head, or 0 if that
// is known only at run time.
template <size_t kWidth, bool kSquares>
void HeadDots(const RowDots& shared_dots) {
  const RowDots dots = shared_dots;
  const size_t width = kWidth > 0 ? kWidth : dots.width;
  const size_t row = dots.heads * width;
  auto* out = reinterpret_cast<float*>(dots.out);
  for (size_t item = 0; item < dots.count; ++item) {
    const float* a = reinterpret_cast<const float*>(dots.a) + dots.a_rows[item] * row;
    const float* b = reinterpret_cast<const float*>(dots.b) + dots.b_rows[item] * row;
    for (const float* const end = a + row; a != end; a += 4 * width, b += 4 * width, out += 4) {
      const float* const left[] = {a, a + width, a + 2 * width, a + 3 * width};
      const float* const right[] = {b, b + width, b + 2 * width, b + 3 * width};
      hn::StoreU(DotColumns<float, kSquares>(left, right, 0, width), Full<float>(), out);
    }
  }
}

// Each of the four lanes adds up at most kTermsPerBlock terms in float32; see kernels/totals.h.
constexpr size_t kColumnsPerBlock = 4 * kTermsPerBlock;

// Lane k is the dot product for list entry `item + k * gap`.
template <class T, bool kSquares>
HWY_INLINE hn::Vec<Full<T>> DotItems(const RowDots& dots, size_t item, size_t gap) {
  const T* a[kLanes<T>];
  const T* b[kLanes<T>];
#pragma clang loop unroll(full)
  for (size_t k = 0; k < kLanes<T>; ++k) {
    a[k] = reinterpret_cast<const T*>(dots.a) + dots.a_rows[item + k * gap] * dots.width;
    b[k] = reinterpret_cast<const T*>(dots.b) + dots.b_rows[item + k * gap] * dots.width;
  }
  if constexpr (std::is_same_v<T, float>) {
    WideLaneSums<false> totals;
    for (size_t first = 0; first < dots.width; first += kColumnsPerBlock) {
      const Floats block =
          DotColumns<T, kSquares>(a, b, first, std::min(dots.width, first + kColumnsPerBlock));
      if (HWY_LIKELY(dots.width <= kColumnsPerBlock)) return block;
      totals.Add(block);
    }
    return DemoteToFloats(totals.lower, totals.upper);
  } else {
    return DotColumns<T, kSquares>(a, b, 0, dots.width);
  }
}

template <class T, bool kSquares = false>
void Dots(const RowDots& shared_dots) {
  // A local copy, so that its fields need not be reloaded after each store.
  const RowDots dots = shared_dots;
  auto* const out = reinterpret_cast<T*>(dots.out);
  const size_t steps = (dots.count + kLanes<T> - 1) / kLanes<T>;
  const size_t gap = std::is_same_v<T, float> && dots.keeps_apart ? steps : 1;
  for (size_t step = 0; step < steps; ++step) {
    const size_t item = gap > 1 ? step : step * kLanes<T>;
    const auto lanes = DotItems<T, kSquares>(dots, item, gap);
    if (gap == 1) {
      StoreUpTo(lanes, Full<T>(), out + item, dots.count - item);
      continue;
    }
#pragma clang loop unroll(full)
    for (size_t k = 0; k < kLanes<T>; ++k) {
      if (item + k * gap < dots.count) out[item + k * gap] = hn::ExtractLane(lanes, k);
    }
  }
}

template <bool kSquares>
DotKernel FloatKernelFor(const RowDots& dots) {
  if (dots.heads == 1) return Dots<float, kSquares>;
  // Heads of 8 and 16 are common, and so short that a loop's overhead would dominate them.
  if (dots.width == 8) return HeadDots<8, kSquares>;
  return dots.width == 16 ? HeadDots<16, kSquares> : HeadDots<0, kSquares>;
}

void FloatDots(const RowDots& dots) {
  const bool squares = dots.a == dots.b && dots.a_rows == dots.b_rows;
  (squares ? FloatKernelFor<true>(dots) : FloatKernelFor<false>(dots))(dots);
}

}  // namespace

bool TakesHeads(DType dtype, size_t heads, size_t width) {
  return dtype == DType::kFloat32 && heads % 4 == 0 && width <= kColumnsPerBlock;
}

DotKernel DotKernelFor(DType dtype) {
  if (dtype == DType::kFloat32) return FloatDots;
  return WithWideLane<false>(dtype, []<class T>(T /*lane*/) -> DotKernel { return Dots<T>; });
}

}  // namespace strew
