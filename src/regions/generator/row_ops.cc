#include "regions/generator/row_ops.h"

#include <algorithm>
#include <utility>

#include "core/tuning.h"
#include "dense/elementwise.h"
#include "indexing/accumulators.h"
#include "kernels/totals.h"

namespace strew::generator {

using enum DType;

FourRows SliceAt(const FourRows& x, const AxisSplit& split, size_t at) {
  return x.Columns(x.width / split.length, [&](size_t column) {
    return (column / split.inner * split.length + at) * split.inner + column % split.inner;
  });
}

FourRows Repeat(const FourRows& x, size_t times, size_t inner) {
  return x.Columns(x.width * times, [&](size_t column) {
    return column / (times * inner) * inner + column % inner;
  });
}

FourRows Tile(const FourRows& x, size_t width) { return Repeat(x, width / x.width, x.width); }

FourRows Join(const FourRows& a, const FourRows& b, size_t parts) {
  FourRows joined{a.dtype, a.width + b.width, {}};
  for (size_t part = 0; part < 4 * parts; ++part) {
    for (const FourRows* side : {&a, &b}) {
      const size_t count = side->width / parts;
      joined.elements.Append({side->elements.data() + part * count, count});
    }
  }
  return joined;
}

size_t InterleavedTotals(const Instruction& x) {
  const size_t length = x.split.length;
  const bool is_dot = x.opcode == Opcode::kDot;
  if (!IsFloat(x.dtype)) return 1;
  if (x.dtype == kFloat64) return x.split.inner > 1 ? (length < 4 ? 1 : 0) : (length < 8 ? 2 : 0);
  if (is_dot) return length < 16 ? 4 : 0;
  return x.split.inner > 1 || length < 4 ? 1 : 4;
}

FourRows RowOps::Transform(Unary op, const FourRows& x) {
  return lanes_.Map(x.dtype, {&x, 1},
                    [&](const Quad* quad) { return arithmetic_.Transform(op, x.dtype, *quad); });
}

FourRows RowOps::Combine(Binary op, const FourRows& a, const FourRows& b) {
  return lanes_.Map(Compares(op) ? kBool : a.dtype, Array<FourRows>{a, b},
                    [&](const Quad* x) { return arithmetic_.Combine(op, a.dtype, x[0], x[1]); });
}

FourRows RowOps::Cast(const FourRows& x, DType dtype) {
  if (x.dtype == dtype) return x;
  return lanes_.Map(dtype, {&x, 1},
                    [&](const Quad* quad) { return arithmetic_.Cast(*quad, x.dtype, dtype); });
}

FourRows RowOps::Select(const FourRows& condition, const FourRows& a, const FourRows& b) {
  return lanes_.Map(a.dtype, Array<FourRows>{condition, a, b},
                    [&](const Quad* x) { return arithmetic_.Select(x[0], x[1], x[2]); });
}

FourRows RowOps::Number(Element bits, DType dtype, size_t width) {
  const Quad quad = bits == 0 ? arithmetic_.Zero(dtype) : arithmetic_.Number(bits, dtype);
  return Tile(Lanes::Column(quad, dtype), width);
}

FourRows RowOps::Reduce(const Instruction& x, const FourRows& terms) {
  const AxisSplit& split = x.split;
  const bool is_mean = x.reduce == Reduce::kMean;
  const DType dtype = is_mean && split.inner <= kWidestExactMean ? kFloat64 : x.dtype;
  const Binary op = BinaryOf(x.reduce);
  Array<FourRows> totals;
  const size_t count = std::min(InterleavedTotals(x), split.length);
  for (size_t at = 0; at < split.length; ++at) {
    FourRows term = Cast(SliceAt(terms, split, at), dtype);
    if (at < count) {
      totals.push_back(std::move(term));
    } else {
      totals[at % count] = Combine(op, totals[at % count], term);
    }
  }
  for (size_t half = count / 2; half > 0; half /= 2) {
    for (size_t at = 0; at < half; ++at) totals[at] = Combine(op, totals[at], totals[at + half]);
  }
  FourRows result = totals[0];
  const auto number = [&](double value) {
    return Number(ElementOf(value, dtype), dtype, result.width);
  };
  // The kernels' totals start from 0, so they are never -0.
  if (IsSum(x.reduce) && IsFloat(x.dtype)) result = Combine(op, result, number(0));
  if (is_mean) result = Combine(Binary::kDiv, result, number(static_cast<double>(split.length)));
  return Cast(result, x.dtype);
}

// Without their lowest 8 bits, the few terms of a row add up with no overflow. A sum that fits is,
// without those bits, less than one above that for each term. One that has wrapped is 2^24 away.
void RowOps::CheckSums(const Instruction& x, const FourRows& terms, const FourRows& sums) {
  using enum Op;
  const auto shorten = [&](const FourRows& rows) {
    return lanes_.Map(x.dtype, {&rows, 1}, [&](const Quad* quad) -> Quad {
      return {
          loop_.Apply(x.dtype == kInt32 ? kI32x4ShrS : kI32x4ShrU, quad->low, loop_.Integer(8))};
    });
  };
  const FourRows excess = Combine(Binary::kSub, shorten(sums), Reduce(x, shorten(terms)));
  const auto is_far = [&](const Quad* quad) -> Quad {
    return {loop_.Apply(kI32x4LeU, loop_.Splat(tuning::kWidestGeneratedRow), quad->low)};
  };
  lanes_.FailIfAny(lanes_.Map(kBool, {&excess, 1}, is_far, false));
}

// Goes from the last position to the first, so that the first maximum is the one that stays.
FourRows RowOps::Argmax(const Instruction& argmax, const FourRows& x) {
  const AxisSplit& split = argmax.split;
  const size_t width = x.width / split.length;
  FourRows is_peak = x;
  if (is_peak.dtype != kBool) {
    Instruction peaks = argmax;
    peaks.dtype = is_peak.dtype;
    peaks.reduce = Reduce::kMax;
    is_peak = Combine(Binary::kSame, is_peak, Repeat(Reduce(peaks, is_peak), split.length, 1));
  }
  FourRows position = Number(split.length - 1, argmax.dtype, width);
  for (size_t at = split.length - 1; at-- > 0;)
    position = Select(SliceAt(is_peak, split, at), Number(at, argmax.dtype, width), position);
  return position;
}

}  // namespace strew::generator
