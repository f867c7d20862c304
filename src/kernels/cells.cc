// Cells are estimated in float32, four points at a time, and worked out exactly only for points
// that are too near an edge for the estimate to tell.
#include "kernels/cells.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/buffer.h"
#include "core/indexing.h"
#include "core/tuning.h"
#include "kernels/cast.h"
#include "kernels/simd.h"

namespace strew {
namespace {

constexpr size_t kBlock = tuning::kPointsPerBlock;
constexpr size_t kGroup = 4;

// A cell for each point of a group. One that is in none gets its lane of `spares`, which are
// greater.
using Cells = hn::Vec<Full<uint32_t>>;

HWY_NOINLINE void FindExactly(const Grid& grid, const uint8_t* points, DType dtype, size_t count,
                              Cells spares, uint32_t* cells) {
  const Full<double> d;
  const auto rank = static_cast<size_t>(grid.rank);
  alignas(16) double widened[(kBlock + 1) * kMostGridAxes];
  alignas(16) double numbers[kBlock + kReadSlack];
  const auto* source = reinterpret_cast<const double*>(points);
  if (dtype != DType::kFloat64) {
    CastElements(points, dtype, widened, DType::kFloat64, count * rank);
    source = widened;
  }
  const auto one = hn::Set(d, 1);
  for (size_t axis = 0; axis < rank; ++axis) {
    const auto low = hn::Set(d, grid.axes[axis].low);
    const auto high = hn::Set(d, grid.axes[axis].high);
    const auto bins = hn::Set(d, grid.axes[axis].bins);
    const auto step = hn::Set(d, grid.axes[axis].step);
    const auto scale = hn::Set(d, grid.axes[axis].scale);
    const double* at = source + axis;
    for (size_t i = 0; i < count; i += 2, at += 2 * rank) {
      const auto x = hn::InsertLane(hn::Set(d, at[0]), 1, at[rank]);
      // The point is on one side or the other of the edge that seems nearest.
      const auto edge = hn::Round(hn::Mul(hn::Sub(x, low), scale));
      const auto is_before =
          hn::Or(hn::Lt(x, hn::Add(hn::Mul(edge, step), low)), hn::Eq(edge, bins));
      auto number = hn::Sub(edge, hn::IfThenElseZero(is_before, one));
      if (axis > 0) number = hn::Add(number, hn::Mul(hn::Load(d, numbers + i), bins));
      const auto is_inside = hn::And(hn::Ge(x, low), hn::Le(x, high));
      // A lane of all ones is a NaN, which later axes keep.
      hn::Store(hn::Or(number, hn::VecFromMask(d, hn::Not(is_inside))), d, numbers + i);
    }
  }
  // Beside 2^52, an integer is the low word of a double.
  const Full<uint32_t> du;
  const auto words = [&](size_t i) {
    const auto number = hn::Load(d, numbers + i);
    return hn::BitCast(
        du, hn::Or(hn::Add(number, hn::Set(d, 0x1p52)), hn::VecFromMask(d, hn::IsNaN(number))));
  };
  for (size_t i = 0; i < count; i += 4) {
    StoreUpTo(hn::Min(hn::ConcatEven(du, words(i + 2), words(i)), spares), du, cells + i,
              count - i);
  }
}

// (x - origin) * scale + offset is a power of two, plus how many bins x is above `low`. So its last
// `fraction_bits` bits say where in its bin x is, and those before them which bin that is.
struct Estimate {
  // Six roundings, of at most half of the last bit each, stay within this many of them.
  static constexpr int kMargin = 4;

  int fraction_bits = 0;  // 0 where no estimate would serve.
  bool narrows;
  float power = 0;
  float origins[kMostGridAxes] = {};
  float scales[kMostGridAxes] = {};
  float offsets[kMostGridAxes] = {};

  Estimate(const Grid& grid, DType dtype) : narrows(dtype == DType::kFloat64) {
    // Values of other dtypes often lie on the edges.
    if (dtype != DType::kFloat32 && !narrows) return;
    double reach = 0;
    for (int axis = 0; axis < grid.rank; ++axis) {
      const GridAxis& along = grid.axes[axis];
      const double scale = along.scale;
      const double bins_from_zero = std::max(-along.low, along.high) * scale;
      if (scale < 0x1p-64 || scale > 0x1p64 || bins_from_zero > 0x1p22) return;
      // Narrowing a float64 costs more bins the farther it is from 0.
      reach = std::max({reach, 1.0 * along.bins, narrows ? bins_from_zero : 0});
    }
    const int whole_bits = std::bit_width(static_cast<uint32_t>(std::ceil(reach)) - 1);
    if (23 - whole_bits < tuning::kLeastFractionBits) return;
    fraction_bits = 23 - whole_bits;
    power = static_cast<float>(1 << whole_bits);
    for (int axis = 0; axis < grid.rank; ++axis) {
      const GridAxis& along = grid.axes[axis];
      origins[axis] = static_cast<float>(along.low);
      scales[axis] = static_cast<float>(along.scale);
      offsets[axis] = static_cast<float>(power * (1 + kMargin * 0x1p-23) +
                                         (origins[axis] - along.low) * along.scale);
    }
  }
};

template <int kRank>
HWY_INLINE void NarrowGroup(const double* points, float* out) {
  const Full<float> d;
  const auto narrow = [&](size_t at) {
    return hn::DemoteTo(hn::Half<Full<float>>(), hn::LoadU(Full<double>(), points + at));
  };
#pragma clang loop unroll(full)
  for (size_t i = 0; i < kGroup * kRank; i += 4)
    hn::Store(hn::Combine(d, narrow(i + 2), narrow(i)), d, out + i);
}

HWY_INLINE void CountGroup(const uint32_t* cells, uint32_t* counts) {
#pragma clang loop unroll(full)
  for (size_t i = 0; i < kGroup; ++i) ++counts[cells[i]];
}

// For whole groups. Lists the first point of each group that is in doubt, and counts those. It
// adds what `cells` held before to `counts`, unless that is null: the scalar units, which the
// arithmetic leaves idle, then do so at almost no cost.
template <int kRank>
size_t FindRoughly(const Grid& grid, const Estimate& estimate, const uint8_t* source, size_t count,
                   Cells spares, uint32_t* cells, uint32_t* counts, uint32_t* doubts) {
  const Full<float> df;
  const Full<int32_t> d;
  const Full<uint32_t> du;
  const int shift = estimate.fraction_bits;
  // Moves the grid's first bin to the least int32, so that one comparison finds both outsides.
  constexpr uint32_t kLeast = 0x80000000;
  const auto bias = hn::Set(du, kLeast - std::bit_cast<uint32_t>(estimate.power));
  const auto clear_of_edge = hn::Set(du, (1U << shift) - 2 * Estimate::kMargin);
  hn::Vec<Full<float>> origins[kRank], scales[kRank], offsets[kRank];
  hn::Vec<Full<uint32_t>> bins[kRank], lasts[kRank];
  uint32_t surplus = 0;
#pragma clang loop unroll(full)
  for (int axis = 0; axis < kRank; ++axis) {
    origins[axis] = hn::Set(df, estimate.origins[axis]);
    scales[axis] = hn::Set(df, estimate.scales[axis]);
    offsets[axis] = hn::Set(df, estimate.offsets[axis]);
    bins[axis] = hn::Set(du, grid.axes[axis].bins);
    lasts[axis] = hn::Set(du, kLeast + (grid.axes[axis].bins << shift) - 1);
    surplus = surplus * grid.axes[axis].bins + (kLeast >> shift);
  }
  size_t doubt_count = 0;
  const bool narrows = estimate.narrows;
  for (size_t i = 0; i < count; i += kGroup) {
    alignas(16) float narrowed[kGroup * kRank];
    const float* points = reinterpret_cast<const float*>(source) + i * kRank;
    if (narrows) {
      NarrowGroup<kRank>(reinterpret_cast<const double*>(source) + i * kRank, narrowed);
      points = narrowed;
    }
    hn::Vec<Full<float>> x[kRank];
    if constexpr (kRank == 1) x[0] = hn::LoadU(df, points);
    if constexpr (kRank == 2) hn::LoadInterleaved2(df, points, x[0], x[1]);
    if constexpr (kRank == 3) hn::LoadInterleaved3(df, points, x[0], x[1], x[2]);
    if constexpr (kRank == 4) hn::LoadInterleaved4(df, points, x[0], x[1], x[2], x[3]);
    auto cell = hn::Zero(du);
    auto outside = hn::Zero(d);
    auto clearance = hn::Zero(du);
#pragma clang loop unroll(full)
    for (int axis = 0; axis < kRank; ++axis) {
      const auto scaled = hn::Mul(hn::Sub(x[axis], origins[axis]), scales[axis]);
      const auto place = hn::Add(hn::BitCast(du, hn::Add(scaled, offsets[axis])), bias);
      const auto is_outside = hn::Gt(hn::BitCast(d, place), hn::BitCast(d, lasts[axis]));
      const auto fraction = hn::And(place, clear_of_edge);
      outside = hn::Or(outside, hn::VecFromMask(d, is_outside));
      clearance = axis == 0 ? fraction : hn::Min(clearance, fraction);
      cell = hn::Add(hn::Mul(cell, bins[axis]), hn::ShiftRightSame(place, shift));
    }
    if (counts != nullptr) CountGroup(cells + i, counts);
    cell = hn::Or(hn::Sub(cell, hn::Set(du, surplus)), hn::BitCast(du, outside));
    hn::StoreU(hn::Min(cell, spares), du, cells + i);
    if (HWY_UNLIKELY(!hn::AllFalse(du, hn::Eq(clearance, hn::Zero(du))))) {
      doubts[doubt_count++] = static_cast<uint32_t>(i);
    }
  }
  return doubt_count;
}

}  // namespace

void FindCells(const Grid& grid, const uint8_t* points, DType dtype, size_t count, uint32_t* out,
               uint32_t* counts) {
  constexpr decltype(&FindRoughly<1>) kKernels[] = {FindRoughly<1>, FindRoughly<2>, FindRoughly<3>,
                                                    FindRoughly<4>};
  const Estimate estimate(grid, dtype);
  const size_t point_bytes = grid.rank * SizeOf(dtype);
  uint32_t doubts[kBlock / kGroup];
  const Full<uint32_t> d;
  const Cells spares = counts != nullptr ? Ramp(d, grid.size) : hn::Set(d, kSkipped);
  uint32_t staged[kBlock];
  size_t uncounted = 0;
  for (size_t first = 0; first < count; first += kBlock, points += kBlock * point_bytes) {
    const size_t block = std::min(count - first, kBlock);
    uint32_t* cells = out != nullptr ? out + first : staged;
    size_t estimated = estimate.fraction_bits > 0 ? block - block % kGroup : 0;
    if (uncounted != estimated) CountCells(staged, std::exchange(uncounted, 0), false, counts);
    if (estimated > 0) {
      size_t left = kKernels[grid.rank - 1](grid, estimate, points, estimated, spares, cells,
                                            uncounted > 0 ? counts : nullptr, doubts);
      if (left * tuning::kLeastPointsPerDoubt > kBlock) left = estimated = 0;
      while (left-- > 0) {
        FindExactly(grid, points + doubts[left] * point_bytes, dtype, kGroup, spares,
                    cells + doubts[left]);
      }
    }
    if (estimated < block) {
      FindExactly(grid, points + estimated * point_bytes, dtype, block - estimated, spares,
                  cells + estimated);
    }
    if (counts != nullptr) uncounted = block;
  }
  CountCells(staged, uncounted, false, counts);
}

void CountCells(const uint32_t* cells, size_t count, bool has_skips, uint32_t* counts) {
  for (; !has_skips && count >= kGroup; count -= kGroup, cells += kGroup) CountGroup(cells, counts);
  for (; count > 0; --count, ++cells) {
    if (*cells != kSkipped) ++counts[*cells];
  }
}

void AddToCells(const uint32_t* cells, const double* weights, size_t count, double* totals,
                double* errors) {
  for (size_t i = 0; i < count; ++i) {
    const uint32_t cell = cells[i];
    if (cell == kSkipped) continue;
    const double before = totals[cell];
    const double after = totals[cell] = before + weights[i];
    if (errors == nullptr) continue;
    // Knuth's two-sum. It gives NaN once the total is not finite.
    const double added = after - before;
    const double error = (before - (after - added)) + (weights[i] - added);
    if (!std::isnan(error)) errors[cell] += error;
  }
}

}  // namespace strew
