// A point's cell is first estimated in float32, four points at a time. The estimate has a known
// error, so only points that lie within that error of a bin's edge are placed again, exactly.
#include "kernels/cells.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/buffer.h"
#include "core/indexing.h"
#include "core/tuning.h"
#include "kernels/cast.h"
#include "kernels/masks.h"
#include "kernels/simd.h"

namespace strew {
namespace {

constexpr size_t kBlock = tuning::kPointsPerBlock;
constexpr size_t kGroup = 4;

// The cell numbers of four points. A point outside the grid gets its lane of `spares`, whose
// numbers are greater than that of any real cell.
using Cells = hn::Vec<Full<uint32_t>>;

// The bin of each of `count` coordinates, `stride` apart, among an axis's edges. A coordinate that
// is outside them gets the first bin or the last. All the binary searches take each step together,
// so that no load has to wait for the one before it.
HWY_NOINLINE void SearchEdges(const GridAxis& axis, const double* coordinates, size_t stride,
                              size_t count, double* bins) {
  const Full<double> d;
  const Full<uint64_t> du;
  alignas(16) double sought[kBlock + 1];
  alignas(16) uint64_t places[kBlock + 1];
  for (size_t i = 0; i < count; i += 2, coordinates += 2 * stride) {
    hn::Store(hn::InsertLane(hn::Set(d, coordinates[0]), 1, coordinates[stride]), d, sought + i);
    hn::Store(hn::Zero(du), du, places + i);
  }
  // Each answer lies in [place, place + open). Every round halves `open`.
  for (size_t open = axis.bins; open > 1; open -= open / 2) {
    const double* const probes = axis.edges + open / 2;
    const auto step = hn::Set(du, open / 2);
    for (size_t i = 0; i < count; i += 2) {
      const auto edge = hn::InsertLane(hn::Set(d, probes[places[i]]), 1, probes[places[i + 1]]);
      const auto is_past = hn::RebindMask(du, hn::Ge(hn::Load(d, sought + i), edge));
      hn::Store(hn::Add(hn::Load(du, places + i), hn::IfThenElseZero(is_past, step)), du,
                places + i);
    }
  }
  // A whole number in the low bits of 2^52 is that much more than 2^52.
  const auto power = hn::Set(d, 0x1p52);
  for (size_t i = 0; i < count; i += 2)
    hn::Store(hn::Sub(hn::Or(hn::BitCast(d, hn::Load(du, places + i)), power), power), d, bins + i);
}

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
    const bool has_edges = grid.axes[axis].edges != nullptr;
    alignas(16) double searched[kBlock + 1];
    if (has_edges) SearchEdges(grid.axes[axis], at, rank, count, searched);
    for (size_t i = 0; i < count; i += 2, at += 2 * rank) {
      const auto x = hn::InsertLane(hn::Set(d, at[0]), 1, at[rank]);
      // Rounding finds the nearest edge. Comparing the point with that edge, computed as NumPy
      // computes it, then tells which of the two bins beside it holds the point.
      const auto edge = hn::Round(hn::Mul(hn::Sub(x, low), scale));
      const auto is_before =
          hn::Or(hn::Lt(x, hn::Add(hn::Mul(edge, step), low)), hn::Eq(edge, bins));
      auto number =
          has_edges ? hn::Load(d, searched + i) : hn::Sub(edge, hn::IfThenElseZero(is_before, one));
      if (axis > 0) number = hn::Add(number, hn::Mul(hn::Load(d, numbers + i), bins));
      const auto is_inside = hn::And(hn::Ge(x, low), hn::Le(x, high));
      // A point outside the range gets all bits set. That is a NaN, so it survives the later axes.
      hn::Store(hn::Or(number, hn::VecFromMask(d, hn::Not(is_inside))), d, numbers + i);
    }
  }
  // Adding 2^52 to a whole number leaves that number in the low word of the double.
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

// The constants of the float32 estimate. They are chosen so that (x - origin) * scale + offset
// equals `power`, a power of two, plus the distance of x from `low` in bins. The float's mantissa
// is then a fixed-point number: its last `fraction_bits` bits are the position within the bin, and
// the bits above them are the bin's number.
struct Estimate {
  // The estimate's greatest error, in units of its last bit. It has six roundings of half a unit
  // each.
  static constexpr int kMargin = 4;

  int fraction_bits = 0;  // 0 if the grid or the dtype does not suit an estimate.
  bool narrows;
  float power = 0;
  float origins[kMostGridAxes] = {};
  float scales[kMostGridAxes] = {};
  float offsets[kMostGridAxes] = {};

  Estimate(const Grid& grid, DType dtype) : narrows(dtype == DType::kFloat64) {
    // Integers and float16 values often lie exactly on edges, where an estimate cannot decide.
    if ((dtype != DType::kFloat32 && !narrows) || grid.axes[0].edges != nullptr) return;
    double reach = 0;
    for (int axis = 0; axis < grid.rank; ++axis) {
      const GridAxis& along = grid.axes[axis];
      const double scale = along.scale;
      const double bins_from_zero = std::max(-along.low, along.high) * scale;
      if (scale < 0x1p-64 || scale > 0x1p64 || bins_from_zero > 0x1p22) return;
      // Rounding a float64 point to float32 adds an error that grows with its distance from 0.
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

// Loads a group of points, with a vector for each axis.
template <int kRank>
HWY_INLINE void LoadGroup(const float* points, hn::Vec<Full<float>> (&x)[kRank]) {
  const Full<float> d;
  if constexpr (kRank == 1) x[0] = hn::LoadU(d, points);
  if constexpr (kRank == 2) hn::LoadInterleaved2(d, points, x[0], x[1]);
  if constexpr (kRank == 3) hn::LoadInterleaved3(d, points, x[0], x[1], x[2]);
  if constexpr (kRank == 4) hn::LoadInterleaved4(d, points, x[0], x[1], x[2], x[3]);
}

// Whether float32 holds the points, and computes every edge without rounding, as it does where the
// edges are round numbers. Points that lie on edges, as whole numbers often do, then need no
// float64.
bool IsExactInFloat32(const Grid& grid, DType dtype) {
  if ((dtype != DType::kFloat32 && SizeOf(dtype) > 2) || grid.axes[0].edges != nullptr)
    return false;
  return std::all_of(grid.axes, grid.axes + grid.rank, [](const GridAxis& axis) {
    const double reach = std::max({-axis.low, axis.high, axis.high - axis.low});
    if (reach < 0x1p-64 || reach > 0x1p64 || axis.bins > 1 << 20) return false;
    // Up to `reach`, float32 holds every multiple of `unit`.
    const double power = std::bit_cast<double>(std::bit_cast<uint64_t>(reach) >> 52 << 52);
    const double unit = power * 0x1p-23;
    const auto is_multiple = [&](double x) { return std::floor(x / unit) * unit == x; };
    return is_multiple(axis.low) && is_multiple(axis.step) &&
           axis.bins * axis.step + axis.low == axis.high;
  });
}

// FindExactly, for a grid that IsExactInFloat32.
template <int kRank>
void FindInFloat32(const Grid& grid, const uint8_t* source, DType dtype, size_t count, Cells spares,
                   uint32_t* cells) {
  const Full<float> d;
  const Full<uint32_t> du;
  alignas(16) float widened[(kBlock + kGroup) * kRank];
  const auto* points = reinterpret_cast<const float*>(source);
  // The last group may be short, and is padded so that no load reaches far past the points.
  if (dtype != DType::kFloat32 || count % kGroup != 0) {
    std::fill_n(widened + count * kRank, (kGroup - 1) * kRank, 0.0F);
    CastElements(source, dtype, widened, DType::kFloat32, count * kRank);
    points = widened;
  }
  hn::Vec<Full<float>> lows[kRank], highs[kRank], steps[kRank], scales[kRank];
  Cells bins[kRank];
#pragma clang loop unroll(full)
  for (int axis = 0; axis < kRank; ++axis) {
    const GridAxis& along = grid.axes[axis];
    lows[axis] = hn::Set(d, static_cast<float>(along.low));
    highs[axis] = hn::Set(d, static_cast<float>(along.high));
    steps[axis] = hn::Set(d, static_cast<float>(along.step));
    scales[axis] = hn::Set(d, static_cast<float>(along.scale));
    bins[axis] = hn::Set(du, along.bins);
  }
  // Adding 2^23 rounds a number, and leaves it in the low bits.
  const auto power = hn::Set(d, 0x1p23F);
  for (size_t i = 0; i < count; i += kGroup) {
    hn::Vec<Full<float>> x[kRank];
    LoadGroup<kRank>(points + i * kRank, x);
    auto cell = hn::Zero(du);
    auto is_inside = hn::Eq(power, power);
#pragma clang loop unroll(full)
    for (int axis = 0; axis < kRank; ++axis) {
      const auto rounded = hn::Add(hn::Mul(hn::Sub(x[axis], lows[axis]), scales[axis]), power);
      const auto edge = hn::Add(hn::Mul(hn::Sub(rounded, power), steps[axis]), lows[axis]);
      const auto is_before = hn::Or(hn::Lt(x[axis], edge), hn::Eq(edge, highs[axis]));
      const auto bin = hn::Add(hn::BitCast(du, hn::Xor(rounded, power)),
                               hn::BitCast(du, hn::VecFromMask(d, is_before)));
      cell = axis == 0 ? bin : hn::Add(hn::Mul(cell, bins[axis]), bin);
      is_inside =
          hn::And(is_inside, hn::And(hn::Ge(x[axis], lows[axis]), hn::Le(x[axis], highs[axis])));
    }
    StoreUpTo(hn::IfThenElse(hn::RebindMask(du, is_inside), cell, spares), du, cells + i,
              count - i);
  }
}

HWY_INLINE void CountGroup(const uint32_t* cells, uint32_t* counts) {
#pragma clang loop unroll(full)
  for (size_t i = 0; i < kGroup; ++i) ++counts[cells[i]];
}

HWY_NOINLINE void CountAll(const uint32_t* cells, size_t count, uint32_t* counts) {
  for (; count >= kGroup; count -= kGroup, cells += kGroup) CountGroup(cells, counts);
  for (; count > 0; --count) ++counts[*cells++];
}

// Estimates the cells of `count` points, a multiple of kGroup. Each group that has a point too near
// an edge is listed in `unsure_groups` by its first point; the result is how many there are.
//
// If `counts` is not null, the previous block's cell numbers, which are still in `cells`, are
// counted before they are overwritten. That is scalar work, and overlaps the vector work almost for
// free.
template <int kRank>
size_t EstimateCells(const Grid& grid, const Estimate& estimate, const uint8_t* source,
                     size_t count, Cells spares, uint32_t* cells, uint32_t* counts,
                     uint32_t* unsure_groups) {
  const Full<float> df;
  const Full<int32_t> d;
  const Full<uint32_t> du;
  const int shift = estimate.fraction_bits;
  // This bias moves the grid's first bin to the least int32. A point below the grid then wraps
  // around, so one comparison finds points on either side of it.
  constexpr uint32_t kLeast = 0x80000000;
  const auto bias = hn::Set(du, kLeast - std::bit_cast<uint32_t>(estimate.power));
  const auto clear_of_edge = hn::Set(du, (1U << shift) - 2 * Estimate::kMargin);
  hn::Vec<Full<float>> origins[kRank], scales[kRank], offsets[kRank];
  hn::Vec<Full<uint32_t>> bins[kRank], lasts[kRank];
  uint32_t total_bias = 0;
#pragma clang loop unroll(full)
  for (int axis = 0; axis < kRank; ++axis) {
    origins[axis] = hn::Set(df, estimate.origins[axis]);
    scales[axis] = hn::Set(df, estimate.scales[axis]);
    offsets[axis] = hn::Set(df, estimate.offsets[axis]);
    bins[axis] = hn::Set(du, grid.axes[axis].bins);
    lasts[axis] = hn::Set(du, kLeast + (grid.axes[axis].bins << shift) - 1);
    total_bias = total_bias * grid.axes[axis].bins + (kLeast >> shift);
  }
  size_t unsure_count = 0;
  const bool narrows = estimate.narrows;
  for (size_t i = 0; i < count; i += kGroup) {
    alignas(16) float narrowed[kGroup * kRank];
    const float* points = reinterpret_cast<const float*>(source) + i * kRank;
    if (narrows) {
      NarrowGroup<kRank>(reinterpret_cast<const double*>(source) + i * kRank, narrowed);
      points = narrowed;
    }
    hn::Vec<Full<float>> x[kRank];
    LoadGroup<kRank>(points, x);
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
    cell = hn::Or(hn::Sub(cell, hn::Set(du, total_bias)), hn::BitCast(du, outside));
    hn::StoreU(hn::Min(cell, spares), du, cells + i);
    if (HWY_UNLIKELY(!hn::AllFalse(du, hn::Eq(clearance, hn::Zero(du))))) {
      unsure_groups[unsure_count++] = static_cast<uint32_t>(i);
    }
  }
  return unsure_count;
}

}  // namespace

void FindCells(const Grid& grid, const uint8_t* points, DType dtype, size_t count, uint32_t* out,
               uint32_t* counts) {
  constexpr decltype(&EstimateCells<1>) kKernels[] = {EstimateCells<1>, EstimateCells<2>,
                                                      EstimateCells<3>, EstimateCells<4>};
  constexpr decltype(&FindExactly) kFloat32Kernels[] = {FindInFloat32<1>, FindInFloat32<2>,
                                                        FindInFloat32<3>, FindInFloat32<4>};
  const bool is_exact_in_float32 = IsExactInFloat32(grid, dtype);
  const auto find_exactly = is_exact_in_float32 ? kFloat32Kernels[grid.rank - 1] : FindExactly;
  Estimate estimate(grid, dtype);
  const size_t point_bytes = grid.rank * SizeOf(dtype);
  uint32_t unsure_groups[kBlock / kGroup];
  const Full<uint32_t> d;
  const Cells spares = counts != nullptr ? Ramp(d, grid.size) : hn::Set(d, kSkipped);
  uint32_t block_cells[kBlock];
  size_t uncounted = 0;
  for (size_t first = 0; first < count; first += kBlock, points += kBlock * point_bytes) {
    const size_t block = std::min(count - first, kBlock);
    uint32_t* cells = out != nullptr ? out + first : block_cells;
    size_t estimated = estimate.fraction_bits > 0 ? block - block % kGroup : 0;
    if (uncounted != estimated) CountAll(block_cells, std::exchange(uncounted, 0), counts);
    if (estimated > 0) {
      size_t left = kKernels[grid.rank - 1](grid, estimate, points, estimated, spares, cells,
                                            uncounted > 0 ? counts : nullptr, unsure_groups);
      if (left * tuning::kLeastPointsPerDoubt > kBlock) {
        left = estimated = 0;
        // The later blocks are probably like this one, and the exact way costs little more.
        if (is_exact_in_float32) estimate.fraction_bits = 0;
      }
      while (left-- > 0) {
        find_exactly(grid, points + unsure_groups[left] * point_bytes, dtype, kGroup, spares,
                     cells + unsure_groups[left]);
      }
    }
    if (estimated < block) {
      find_exactly(grid, points + estimated * point_bytes, dtype, block - estimated, spares,
                   cells + estimated);
    }
    if (counts != nullptr) uncounted = block;
  }
  CountAll(block_cells, uncounted, counts);
}

void CountCells(const uint32_t* cells, size_t count, bool has_skips, size_t size,
                uint32_t* counts) {
  if (!has_skips) return CountAll(cells, count, counts);
  uint32_t with_spares[kBlock];
  for (size_t first = 0; first < count; first += kBlock) {
    const size_t block = std::min(count - first, kBlock);
    SendSkipsToSpares(cells + first, block, static_cast<uint32_t>(size), with_spares);
    CountAll(with_spares, block, counts);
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
    // Knuth's two-sum gives the exact rounding error, or NaN once the total is not finite.
    const double added = after - before;
    const double error = (before - (after - added)) + (weights[i] - added);
    if (!std::isnan(error)) errors[cell] += error;
  }
}

}  // namespace strew
