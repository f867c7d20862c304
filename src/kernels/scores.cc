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

// Covers the rounding of a score and of its bound, as a share of their terms' magnitudes.
constexpr float kRounding = 0x1p-14F;
constexpr float kGreatestCode = 255;

// The dot product of each row's codes with `steps`; or, for `kSquares`, with themselves times
// those. As in matvec.cc, four long streams are read at once.
template <bool kSquares>
HWY_NOINLINE void DotCodes(const CodedRows& table, const CodedBlock& block, const int16_t* steps,
                           float* out) {
  const Full<int32_t> d;
  const CodeRows format(table.coding);
  const size_t width = table.width;
  const size_t row_bytes = table.row_bytes();
  const size_t quarter = block.count / 4;
  for (size_t step = 0; step < quarter + block.count % 4; ++step) {
    const size_t gap = step < quarter ? quarter : 0;
    const size_t row = step < quarter ? step : step + 3 * quarter;
    const uint8_t* const first = table.codes + (block.first + row) * row_bytes;
    hn::Vec<Full<int32_t>> sums[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    for (size_t column = 0; column < width; column += CodeRows::kColumns) {
      const auto dot = [&](Shorts codes, size_t at) __attribute__((always_inline)) {
        const Shorts factors = hn::LoadU(Full<int16_t>(), steps + column + at);
        return hn::WidenMulPairwiseAdd(d, codes, kSquares ? hn::Mul(codes, factors) : factors);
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

// `x` is a dot product, or a squared distance.
HWY_INLINE Floats ScoreOf(Metric metric, Floats x, Floats square) {
  if (metric == Metric::kL2) return hn::Neg(hn::Sqrt(x));
  return hn::Div(x, MaxOf::KeepUnlessBeaten(Splat(kLeastLength), hn::Sqrt(square)));
}

}  // namespace

void FinishScores(Metric metric, float* scores, const float* squares, size_t count) {
  for (size_t i = 0; metric != Metric::kDot && i < count; i += 4) {
    hn::StoreU(ScoreOf(metric, hn::LoadU(kFloats, scores + i), hn::LoadU(kFloats, squares + i)),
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
  ReadRowValues(table.scales, nullptr, block.first, block.count, block.scales);
  ReadRowValues(table.biases, nullptr, block.first, block.count, block.biases);
  if (metric == Metric::kDot) return;
  DotCodes<true>(table, block, ones, block.code_squares);
  if (table.has_biases()) DotCodes<false>(table, block, ones, block.code_sums);
}

void BoundScores(const CodedRows& table, Metric metric, const CodedBlock& block,
                 const NarrowQuery& query, float* bounds) {
  DotCodes<false>(table, block, query.steps, bounds);
  const Floats width = Splat(static_cast<float>(table.width));
  const Floats greatest = Splat(table.coding == Coding::kNibbles ? 15 : kGreatestCode);
  for (size_t i = 0; i < block.count; i += 4) {
    const auto load = [i](const float* values) { return hn::LoadU(kFloats, values + i); };
    const Floats scale = load(block.scales);
    const Floats bias = load(block.biases);
    // No value of the row is larger. The last term covers what underflows.
    const Floats reach = hn::Abs(scale) * greatest + hn::Abs(bias) + Splat(1e-16F);
    Floats bound = load(bounds) * Splat(query.unit) * scale + bias * Splat(query.sum) +
                   reach * Splat(query.error);
    if (metric != Metric::kDot) {
      const Floats square = scale * scale * load(block.code_squares) +
                            bias * ((scale + scale) * load(block.code_sums) + bias * width);
      const Floats doubt = reach * reach * width * Splat(kRounding);
      const Floats least = square - doubt + Splat(query.square) - (bound + bound);
      bound = ScoreOf(metric, metric == Metric::kL2 ? least : bound,
                      square - hn::CopySignToAbs(doubt, bound));
    }
    hn::StoreU(bound, kFloats, bounds + i);
  }
}

NarrowQuery Narrow(const float* query, size_t width, int16_t* steps) {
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
  // A step fits int16, and no dot product leaves int32. With NaN or infinity the error is one too.
  const auto unit = static_cast<float>(std::max(peak / 32000, magnitude * 0x1p-22) + 1e-30);
  for (size_t i = 0; std::isfinite(magnitude) && i < width; ++i)
    steps[i] = static_cast<int16_t>(std::nearbyint(query[i] / unit));
  const double error = 0.51 * unit * static_cast<double>(width) + kRounding * magnitude;
  return {steps, unit, static_cast<float>(error), static_cast<float>(sum),
          static_cast<float>(square * (1 - kRounding))};
}

}  // namespace strew
