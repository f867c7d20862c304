// Lengths are computed in float64, where the square of a float32 can neither overflow nor
// underflow, and a long sum stays accurate.
#include "kernels/normalize.h"

#include "kernels/four_runs.h"
#include "kernels/short_axis.h"

namespace strew {
namespace {

constexpr Full<float> kFloats;
constexpr Full<double> kDoubles;
using Squares = WideLaneSums<true>;

// The sum of the row's squares, in every lane.
HWY_INLINE Squares SquaresOfLongRow(const float* row, size_t width) {
  Squares squares;
  for (; width >= 4; width -= 4, row += 4) squares.Add(hn::LoadU(kFloats, row));
  squares.Add(hn::IfThenElseZero(FirstLanes(kFloats, width), hn::LoadU(kFloats, row)));
  const auto sum = hn::SumOfLanes(kDoubles, hn::Add(squares.lower, squares.upper));
  return {sum, sum};
}

HWY_INLINE void ScaleRow(float* out, const float* row, size_t width, double factor) {
  const auto factors = hn::Set(kDoubles, factor);
  size_t i = 0;
  for (; i + 4 <= width; i += 4) {
    const Floats x = hn::LoadU(kFloats, row + i);
    hn::StoreU(DemoteToFloats(hn::Mul(hn::PromoteLowerTo(kDoubles, x), factors),
                              hn::Mul(hn::PromoteUpperTo(kDoubles, x), factors)),
               kFloats, out + i);
  }
  if (i + 2 <= width) {
    const hn::Half<Full<float>> half;
    const auto pair = hn::PromoteTo(kDoubles, hn::LoadU(half, row + i));
    hn::StoreU(hn::DemoteTo(half, hn::Mul(pair, factors)), half, out + i);
    i += 2;
  }
  if (i < width) out[i] = static_cast<float>(row[i] * factor);
}

// Scales four points of two or three coordinates. Each of `lower` and `upper` has two factors.
template <class Doubles>
HWY_INLINE void ScaleFourPoints(float* out, const float* points, size_t width, Doubles lower,
                                Doubles upper) {
  const auto scale = [&](size_t at, Doubles first, Doubles second) __attribute__((always_inline)) {
    const hn::Half<Full<float>> half;
    const auto pair = [&](size_t i) {
      return hn::PromoteTo(kDoubles, hn::LoadU(half, points + i));
    };
    hn::StoreU(DemoteToFloats(hn::Mul(pair(at), first), hn::Mul(pair(at + 2), second)), kFloats,
               out + at);
  };
  const Doubles each[] = {hn::DupEven(lower), hn::DupOdd(lower), hn::DupEven(upper),
                          hn::DupOdd(upper)};
  if (width == 2) {
    scale(0, each[0], each[1]);
    scale(4, each[2], each[3]);
  } else {
    scale(0, each[0], lower);
    scale(4, each[1], each[2]);
    scale(8, upper, each[3]);
  }
}

}  // namespace

void RowLengths(float* out, const float* rows, size_t count, size_t width) {
  const bool is_short = width <= kLongestShortRun;
  while (count > 0) {
    const Squares squares =
        is_short ? TotalsOfFourRuns<Squares>(rows, count, width) : SquaresOfLongRow(rows, width);
    const size_t taken = is_short ? std::min<size_t>(count, 4) : 1;
    const Floats lengths = DemoteToFloats(hn::Sqrt(squares.lower), hn::Sqrt(squares.upper));
    StoreUpTo(lengths, kFloats, out, taken);
    out += taken;
    rows += taken * width;
    count -= taken;
  }
}

void NormalizeRows(float* out, const float* rows, size_t count, size_t width, double least) {
  const bool is_short = width <= kLongestShortRun;
  const auto factors_of = [least](auto squares) {
    return hn::Div(hn::Set(kDoubles, 1), MaxOf{}(hn::Sqrt(squares), hn::Set(kDoubles, least)));
  };
  for (; (width == 2 || width == 3) && count >= 4;
       count -= 4, out += 4 * width, rows += 4 * width) {
    const Squares squares = TotalsOfFourRuns<Squares>(rows, count, width);
    ScaleFourPoints(out, rows, width, factors_of(squares.lower), factors_of(squares.upper));
  }
  while (count > 0) {
    const Squares squares =
        is_short ? TotalsOfFourRuns<Squares>(rows, count, width) : SquaresOfLongRow(rows, width);
    alignas(16) double factors[4];
    hn::Store(factors_of(squares.lower), kDoubles, factors);
    hn::Store(factors_of(squares.upper), kDoubles, factors + 2);
    const size_t taken = is_short ? std::min<size_t>(count, 4) : 1;
    for (size_t k = 0; k < taken; ++k, out += width, rows += width) {
      ScaleRow(out, rows, width, factors[k]);
    }
    count -= taken;
  }
}

}  // namespace strew
