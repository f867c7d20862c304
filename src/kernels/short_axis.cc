#include "kernels/short_axis.h"

#include <bit>

#include "kernels/four_runs.h"
#include "kernels/lane_bits.h"

namespace strew {
namespace {

constexpr Full<float> kFloats;

template <class Op>
HWY_INLINE Floats Finish(const LaneTotals<Op>& lanes, float divisor) {
  if (!std::is_same_v<Op, SumOf> || divisor == 1) return lanes.totals;
  return hn::Div(lanes.totals, hn::Set(kFloats, divisor));
}

HWY_INLINE Floats Finish(const WideLaneSums<false>& sums, float divisor) {
  const auto wide = hn::Set(Full<double>(), divisor);
  return DemoteToFloats(hn::Div(sums.lower, wide), hn::Div(sums.upper, wide));
}

template <class Totals>
HWY_NOINLINE void ReduceRuns(float* out, const float* source, size_t runs, size_t length,
                             float divisor) {
  for (;; runs -= 4, out += 4, source += 4 * length) {
    const Floats results = Finish(TotalsOfFourRuns<Totals>(source, runs, length), divisor);
    if (runs <= 4) return StoreUpTo(results, kFloats, out, runs);
    hn::StoreU(results, kFloats, out);
  }
}

// A store may run past the end of its row. Columns are done from last to first, so those lanes are
// overwritten with the right values later.
template <class Totals>
HWY_NOINLINE void ReducePlanes(float* out, const float* source, AxisSplit split, float divisor) {
  const size_t inner = split.inner;
  const size_t plane = split.length * inner;
  for (size_t first = 0; first < split.outer; first += 4) {
    const size_t planes = std::min<size_t>(4, split.outer - first);
    for (size_t column = (inner + 3) & ~size_t{3}; column > 0;) {
      column -= 4;
      Totals totals[4];
      const float* at[4] = {source + first * plane + column};
#pragma clang loop unroll(full)
      for (size_t k = 1; k < 4; ++k) at[k] = k < planes ? at[k - 1] + plane : at[0];
      for (size_t i = 0; i < plane; i += inner) {
#pragma clang loop unroll(full)
        for (size_t k = 0; k < 4; ++k) totals[k].Add(hn::LoadU(kFloats, at[k] + i));
      }
      Floats results[4];
#pragma clang loop unroll(full)
      for (size_t k = 0; k < 4; ++k) results[k] = Finish(totals[k], divisor);
      for (size_t k = 0, to = first * inner + column; k < planes; ++k, to += inner) {
        StoreUpTo(results[k], kFloats, out + to, split.outer * inner - to);
      }
    }
  }
}

template <class Totals>
HWY_INLINE void ReduceWith(float* out, const float* source, const AxisSplit& split, float divisor) {
  if (split.inner > 1) return ReducePlanes<Totals>(out, source, split, divisor);
  ReduceRuns<Totals>(out, source, split.outer, split.length, divisor);
}

// The position of the first element that equals `peak` or is NaN. Loads may run past the end of the
// run, but the first match is always within it.
HWY_INLINE uint32_t FindPeak(const float* run, size_t length, Floats peak) {
  const auto hits = [&](size_t i) __attribute__((always_inline)) {
    const Floats x = hn::LoadU(kFloats, run + i);
    return LaneBits(kFloats, hn::Or(hn::Eq(x, peak), hn::IsNaN(x)));
  };
  if (length <= 4) return std::countr_zero(hits(0));
  // A branch on the peak's position would be mispredicted, so it branches only once for 32 values.
  for (size_t first = 0;; first += 32) {
    uint32_t bits = 0;
    for (size_t i = 0; i < std::min<size_t>(32, length - first); i += 8) {
      bits |= (hits(first + i) | hits(first + i + 4) << 4) << i;
    }
    if (bits != 0) return static_cast<uint32_t>(first) + std::countr_zero(bits);
  }
}

}  // namespace

void ReduceShortAxis(Reduce reduce, float* out, const float* source, const AxisSplit& split) {
  if (split.outer == 0) return;
  const float divisor = reduce == Reduce::kMean ? static_cast<float>(split.length) : 1;
  if (reduce == Reduce::kMean && split.inner <= kWidestExactMean) {
    return ReduceWith<WideLaneSums<false>>(out, source, split, divisor);
  }
  WithReducer(reduce, [&]<class Op>(Op /*op*/) {
    ReduceWith<LaneTotals<Op>>(out, source, split, divisor);
  });
}

void ArgmaxOfRuns(int32_t* out, const float* source, size_t runs, size_t length) {
  constexpr size_t kRunsPerBlock = 32;
  float peaks[kRunsPerBlock];
  for (size_t first = 0; first < runs; first += kRunsPerBlock) {
    const size_t count = std::min(kRunsPerBlock, runs - first);
    ReduceRuns<LaneTotals<MaxOf>>(peaks, source, count, length, 1);
    for (size_t run = 0; run < count; ++run, source += length) {
      *out++ = static_cast<int32_t>(FindPeak(source, length, hn::Set(kFloats, peaks[run])));
    }
  }
}

}  // namespace strew
