#include "indexing/histogram.h"

#include "core/threads.h"
#include "dense/elementwise.h"
#include "dense/fill.h"
#include "dense/reduce.h"
#include "indexing/addressing.h"
#include "indexing/scatter_rows.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/masks.h"
#include "kernels/positions.h"

namespace strew {
namespace {

using tuning::kStreamedBlock;

// FindCells for the `count` points that start at point `first`, without their mask.
void FindCellsFrom(const Grid& grid, const Tensor& points, size_t first, size_t count,
                   uint32_t* cells, uint32_t* counts = nullptr) {
  const size_t point_bytes = grid.rank * SizeOf(points.dtype);
  FindCells(grid, points.data() + first * point_bytes, points.dtype, count, cells, counts);
}

// Counts the points in [first, end) that the mask keeps. If a block has few of those, they are
// gathered first, and the others cost next to nothing.
void CountMasked(const Grid& grid, const MaskedPoints& points, size_t first, size_t end,
                 uint32_t* counts) {
  const DType dtype = points.coordinates.dtype;
  const size_t point_bytes = grid.rank * SizeOf(dtype);
  constexpr size_t kGatheredBytes = 16384;
  const size_t block =
      std::min(kStreamedBlock, kGatheredBytes / point_bytes * tuning::kLeastPointsPerKeptToGather);
  uint32_t numbers[kStreamedBlock + kReadSlack];
  alignas(16) uint8_t gathered[kGatheredBytes + kReadSlack];
  for (; first < end; first += block) {
    const size_t count = std::min(block, end - first);
    const uint8_t* const mask = points.mask + first;
    const size_t kept = CountFlags(mask, count);
    if (kept == count) {
      FindCellsFrom(grid, points.coordinates, first, count, nullptr, counts);
    } else if (kept * tuning::kLeastPointsPerKeptToGather > count) {
      FindCellsFrom(grid, points.coordinates, first, count, numbers);
      MaskRows(numbers, mask, count, grid.size, numbers);
      CountCells(numbers, count, true, grid.size, counts);
    } else if (kept > 0) {
      ListKept(mask, count, numbers);
      PickRows(
          {gathered, points.coordinates.data() + first * point_bytes, numbers, kept, point_bytes});
      FindCells(grid, gathered, dtype, kept, nullptr, counts);
    }
  }
}

}  // namespace

void FindCellsOf(const Grid& grid, const MaskedPoints& points, size_t first, size_t count,
                 uint32_t* cells) {
  const size_t point_bytes = grid.rank * SizeOf(points.coordinates.dtype);
  ParallelFor(count, point_bytes + sizeof *cells, [&](size_t begin, size_t end) {
    FindCellsFrom(grid, points.coordinates, first + begin, end - begin, cells + begin);
    if (points.mask != nullptr)
      MaskRows(cells + begin, points.mask + first + begin, end - begin, grid.size, cells + begin);
  });
}

Tensor CountPoints(const Grid& grid, const Shape& shape, const MaskedPoints& points) {
  const auto count = static_cast<size_t>(points.coordinates.shape[0]);
  const size_t bytes = points.coordinates.bytes();
  const size_t size = grid.size + kSpareRows;
  // Each thread counts into a grid of its own, and the grids are added up. A large grid with few
  // points would not repay that, so it gets fewer threads.
  const size_t room = count / size / tuning::kLeastPointsPerThreadCell;
  const size_t tasks = IsWorthSplitting(bytes) ? std::clamp<size_t>(room, 1, ThreadCount()) : 1;
  const Tensor counts = Filled(DType::kInt32, {static_cast<int64_t>(tasks * size)}, 0);
  ParallelFor(tasks, bytes, [&](uint64_t task, size_t /*end*/) {
    const auto first = static_cast<size_t>(count * task / tasks);
    const auto end = static_cast<size_t>(count * (task + 1) / tasks);
    uint32_t* const own = counts.data<uint32_t>() + task * size;
    if (points.mask != nullptr) return CountMasked(grid, points, first, end, own);
    FindCellsFrom(grid, points.coordinates, first, end - first, nullptr, own);
  });
  return (tasks == 1 ? counts : ReduceSplit(counts, {1, tasks, size}, Reduce::kSum)).As(shape);
}

Weighed WeighPoints(const Grid& grid, const Shape& shape, const MaskedPoints& points,
                    const Tensor& weights, Reduce reduce, DType result, bool with_counts,
                    OverflowWatch* watch) {
  // A cell may get any number of points, so floats add up in float64. Weights that are float64
  // already have their rounding errors summed separately, and added back at the end.
  const bool adds_floats = IsFloat(result) && IsSum(reduce);
  const DType dtype = adds_floats ? DType::kFloat64 : ComputeType(result);
  Weighed weighed{Filled(dtype, shape, IdentityOf(reduce, dtype)), {}};
  if (with_counts)
    weighed.counts =
        Filled(DType::kInt32, {static_cast<int64_t>(grid.size + kSpareRows)}, 0).As(shape);
  Tensor errors;
  if (adds_floats && weights.dtype == dtype) errors = Filled(dtype, shape, 0);

  // All threads find the cells of a batch. One thread then adds its weights in their given order,
  // so that the bits do not depend on the thread count.
  const size_t count = weights.size();
  const size_t batch =
      std::min(count, ThreadCount() > 1 ? tuning::kPointsPerSharedBatch : kStreamedBlock);
  Rows cells = Rows::Allocate(batch);
  cells.has_skips = true;
  Tensor staged = Tensor::Allocate(dtype, {static_cast<int64_t>(batch)});
  for (size_t first = 0; first < count; first += batch) {
    cells.count = std::min(batch, count - first);
    staged.shape[0] = static_cast<int64_t>(cells.count);
    FindCellsOf(grid, points, first, cells.count, cells.owned.data<uint32_t>());
    CastElements(weights.data() + first * SizeOf(weights.dtype), weights.dtype, staged.data(),
                 dtype, cells.count);
    if (with_counts)
      CountCells(cells.data, cells.count, true, grid.size, weighed.counts.data<uint32_t>());
    if (adds_floats) {
      AddToCells(cells.data, staged.data<double>(), cells.count, weighed.values.data<double>(),
                 errors.storage ? errors.data<double>() : nullptr);
      continue;
    }
    Addressing addressing;
    AddressSegments(grid.size, {}, 0, staged.shape, addressing);
    ScatterRows({.source = staged,
                 .addressing = addressing,
                 .to = &cells,
                 .reduce = reduce,
                 .start = Start::kSelf,
                 .watch = watch},
                weighed.values);
  }
  if (errors.storage) Combine(Binary::kAdd, weighed.values, errors, weighed.values);
  return weighed;
}

}  // namespace strew
