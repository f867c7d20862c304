// Helpers that reduce four short runs of float32 at a time, where a run is a stretch of consecutive
// elements. The four totals are independent, so they overlap in the pipeline, and one transposition
// finishes them all. A run gets the same bits in whichever of the four places it is.
#pragma once

#include <algorithm>

#include "kernels/reducers.h"
#include "kernels/row_format.h"

namespace strew {

// An accumulator for `Op`, with a running total in each of four lanes.
template <class Op>
struct LaneTotals {
  static constexpr float kIdentity = kFloatIdentity<Op>;

  Floats totals = hn::Set(Full<float>(), kIdentity);

  HWY_INLINE void Add(Floats x) { totals = Op{}(totals, x); }
  // Lane k gets the total of all the lanes of `four[k]`.
  static HWY_INLINE LaneTotals OfEach(const LaneTotals* four) {
    const Floats vectors[] = {four[0].totals, four[1].totals, four[2].totals, four[3].totals};
    return {ReduceEach<Op>(Full<float>(), vectors)};
  }
};

// The same interface, for sums in float64 of the values or, with `kSquares`, of their squares.
template <bool kSquares>
struct WideLaneSums {
  using Doubles = hn::Vec<Full<double>>;
  static constexpr float kIdentity = 0;

  Doubles lower = hn::Zero(Full<double>());
  Doubles upper = hn::Zero(Full<double>());

  HWY_INLINE void Add(Floats x) {
    const auto term = [](Doubles value) { return kSquares ? hn::Mul(value, value) : value; };
    lower = hn::Add(lower, term(hn::PromoteLowerTo(Full<double>(), x)));
    upper = hn::Add(upper, term(hn::PromoteUpperTo(Full<double>(), x)));
  }
  static HWY_INLINE WideLaneSums OfEach(const WideLaneSums* four) {
    const auto of_two = [](const WideLaneSums* two) {
      const Doubles vectors[] = {hn::Add(two[0].lower, two[0].upper),
                                 hn::Add(two[1].lower, two[1].upper)};
      return ReduceEach<SumOf>(Full<double>(), vectors);
    };
    return {of_two(four), of_two(four + 2)};
  }
};

HWY_INLINE Floats DemoteToFloats(hn::Vec<Full<double>> lower, hn::Vec<Full<double>> upper) {
  const hn::Half<Full<float>> half;
  return hn::Combine(Full<float>(), hn::DemoteTo(half, upper), hn::DemoteTo(half, lower));
}

// Lane k has the total of the k-th run from `first`. If `runs` is less than four, the remaining
// lanes are unspecified.
template <class Totals>
HWY_INLINE Totals TotalsOfFourRuns(const float* first, size_t runs, size_t length) {
  const Full<float> d;
  if (length == 2 || length == 3) {
    Totals totals;
    Floats columns[3];
    if (length == 2) {
      hn::LoadInterleaved2(d, first, columns[0], columns[1]);
    } else {
      hn::LoadInterleaved3(d, first, columns[2], columns[0], columns[1]);
      totals.Add(columns[2]);
    }
    totals.Add(columns[0]);
    totals.Add(columns[1]);
    return totals;
  }
  Totals totals[4];
  const float* at[4] = {first};
#pragma clang loop unroll(full)
  for (size_t k = 1; k < 4; ++k) at[k] = k < runs ? at[k - 1] + length : first;
  size_t i = 0;
  for (; i + 4 <= length; i += 4) {
#pragma clang loop unroll(full)
    for (size_t k = 0; k < 4; ++k) totals[k].Add(hn::LoadU(d, at[k] + i));
  }
  if (i < length) {
    const auto in_tail = FirstLanes(d, length % 4);
#pragma clang loop unroll(full)
    for (size_t k = 0; k < 4; ++k) {
      totals[k].Add(
          hn::IfThenElse(in_tail, hn::LoadU(d, at[k] + i), hn::Set(d, Totals::kIdentity)));
    }
  }
  return Totals::OfEach(totals);
}

}  // namespace strew
