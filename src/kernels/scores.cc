#include "kernels/scores.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/lane_bits.h"
#include "kernels/reducers.h"
#include "kernels/row_format.h"

namespace strew {
namespace {

constexpr Full<float> kFloats;

// The allowance for rounding in a score and in its bound, relative to the size of their terms.
constexpr float kRounding = 0x1p-14F;
constexpr float kGreatestCode = 255;
// Outside this range, a float32 sum of squares may have lost digits to underflow, or overflowed.
constexpr float kLeastSquare = 0x1p-100F;
constexpr float kGreatestSquare = 0x1p126F;

// The dot product of each row's codes with `factors`. With `kSquares`, the codes are squared first.
// As in matvec.cc, it reads four distant rows at a time.
template <bool kSquares>
HWY_NOINLINE void DotCodes(const CodedRows& table, const CodedBlock& block, const int16_t* factors,
                           float* out) {
  const Full<int32_t> d;
  const CodeRows format(table.coding);
  const size_t width = table.width;
  const size_t row_bytes = table.row_bytes();
  const size_t quarter = block.count / 4;
  for (size_t step = 0; step < quarter + block.count % 4; ++step) {
    const size_t gap = step < quarter ? quarter : 0;
    const size_t row = step < quarter ? step : step + 3 * quarter;
    const uint8_t* const first = block.codes + row * row_bytes;
    hn::Vec<Full<int32_t>> sums[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    for (size_t column = 0; column < width; column += CodeRows::kColumns) {
      const auto dot = [&](Shorts codes, size_t at) __attribute__((always_inline)) {
        const Shorts other = hn::LoadU(Full<int16_t>(), factors + column + at);
        return hn::WidenMulPairwiseAdd(d, codes, kSquares ? hn::Mul(codes, other) : other);
      };
#pragma clang loop unroll(full)
      for (size_t k = 0; k < 4; ++k) {
        Shorts codes[2];
        format.Load(first + k * gap * row_bytes, column, codes);
        sums[k] = hn::Add(sums[k], hn::Add(dot(codes[0], 0), dot(codes[1], 8)));
      }
    }
    const Floats dots = hn::ConvertTo(kFloats, ReduceEach<SumOf>(d, sums));
#pragma clang loop unroll(full)
    for (size_t k = 0; k < 4; ++k) out[row + k * gap] = hn::ExtractLane(dots, k);
  }
}

HWY_INLINE Floats Splat(float value) { return hn::Set(kFloats, value); }

// A square that is out of range gives an upper bound: 0 if it is tiny, and -2^63 if it is huge.
HWY_INLINE Floats NegatedDistance(Floats square) {
  const Floats capped = MinOf::KeepUnlessBeaten(square, Splat(kGreatestSquare));
  return hn::Neg(hn::Sqrt(hn::IfThenZeroElse(hn::Lt(square, Splat(kLeastSquare)), capped)));
}

// NaN if the row's squared length may have overflowed or lost digits.
HWY_INLINE Floats Cosine(Floats dot, Floats square) {
  const auto is_in_range =
      hn::And(hn::Ge(square, Splat(kLeastSquare)), hn::Le(square, Splat(kGreatestSquare)));
  const Floats cosine = dot / hn::Sqrt(square) * Splat(1 / kCosineQueryLength);
  return hn::IfThenZeroElse(hn::Eq(dot, hn::Zero(kFloats)),
                            hn::IfThenElse(is_in_range, cosine, Splat(NAN)));
}

}  // namespace

void FinishScores(Metric metric, float* scores, const float* squares, size_t count) {
  for (size_t i = 0; metric != Metric::kDot && i < count; i += 4) {
    const Floats x = hn::LoadU(kFloats, scores + i);
    hn::StoreU(
        metric == Metric::kL2 ? NegatedDistance(x) : Cosine(x, hn::LoadU(kFloats, squares + i)),
        kFloats, scores + i);
  }
}

size_t FindAbove(const float* scores, size_t first, size_t count, float limit) {
  for (size_t at = first & ~size_t{3}; at < count; at += 4, first = at) {
    const uint32_t below = LaneBits(kFloats, hn::Le(hn::LoadU(kFloats, scores + at), Splat(limit)));
    if (const uint32_t above = (below ^ 15) >> (first - at); above != 0)
      return first + std::countr_zero(above);
  }
  return count;
}

void MeasureBlock(const CodedRows& table, Metric metric, const int16_t* ones, CodedBlock& block) {
  if (metric == Metric::kDot) return;
  DotCodes<true>(table, block, ones, block.code_squares);
  if (table.has_biases()) DotCodes<false>(table, block, ones, block.code_sums);
}

void BoundScores(const CodedRows& table, Metric metric, const CodedBlock& block,
                 const NarrowQuery& query, float* bounds) {
  DotCodes<false>(table, block, query.multiples, bounds);
  const Floats width = Splat(static_cast<float>(table.width));
  const Floats four_widths = width * Splat(4);
  const Floats greatest = Splat(table.coding == Coding::kNibbles ? 15 : kGreatestCode);
  for (size_t i = 0; i < block.count; i += 4) {
    const auto load = [i](const float* values) { return hn::LoadU(kFloats, values + i); };
    const Floats scale = load(block.scales);
    const Floats bias = load(block.biases);
    // No value in the row is larger than this. The last term allows for products that underflow.
    const Floats reach = hn::Abs(scale) * greatest + hn::Abs(bias) + Splat(1e-16F);
    Floats bound = load(bounds) * Splat(query.unit) * scale + bias * Splat(query.sum) +
                   reach * Splat(query.error);
    const Floats zero = hn::Zero(kFloats);
    auto has_no_codes = hn::Eq(scale, zero);
    if (metric != Metric::kDot) {
      has_no_codes = hn::Or(has_no_codes, hn::Eq(load(block.code_squares), zero));
      const Floats square = scale * scale * load(block.code_squares) +
                            bias * ((scale + scale) * load(block.code_sums) + bias * width);
      // The factor of 4 makes this overflow before `square` can, which turns the bound into NaN.
      const Floats slack = reach * reach * four_widths * Splat(kRounding / 4);
      if (metric == Metric::kL2) {
        bound = hn::Neg(hn::Sqrt(square - slack + Splat(query.square) - (bound + bound)));
      } else {
        bound = bound / hn::Sqrt(square - hn::CopySignToAbs(slack, bound));
      }
    }
    // Zero rows all tie. With any slack in their bound, each would be decoded for every query.
    bound = hn::IfThenElse(hn::And(has_no_codes, hn::Eq(bias, zero)), Splat(query.zero_row_score),
                           bound);
    hn::StoreU(bound, kFloats, bounds + i);
  }
}

NarrowQuery Narrow(const float* query, size_t width, int16_t* multiples) {
  double peak = 0;
  double magnitude = 0;
  double sum = 0;
  double square = 0;
  for (size_t i = 0; i < width; ++i) {
    const double value = query[i];
    peak = std::max(peak, std::abs(value));
    magnitude += std::abs(value);
    sum += value;
    square += value * value;
  }
  // With this unit, each multiple fits int16 and each dot product with codes fits int32.
  const auto unit = static_cast<float>(std::max(peak / 32000, magnitude * 0x1p-22) + 1e-30);
  for (size_t i = 0; std::isfinite(magnitude) && i < width; ++i)
    multiples[i] = static_cast<int16_t>(std::nearbyint(query[i] / unit));
  // The bounds for a huge query could overflow. An error of NaN makes them all NaN instead.
  const double error =
      square < 0x1p120 ? 0.51 * unit * static_cast<double>(width) + kRounding * magnitude : NAN;
  // A zero query ties with every row, so its bounds must have no slack.
  return {multiples, unit, peak == 0 ? 0 : static_cast<float>(error), static_cast<float>(sum),
          static_cast<float>(square * (1 - kRounding))};
}

}  // namespace strew
