// Reductions, one axis at a time. A long axis is reduced as a tree: it is cut into pieces, each
// piece is reduced, and then their results are reduced in the same way. The pieces have a fixed
// length, so the result does not depend on the number of threads.
//
// For accuracy, only the first level of a float32 sum adds in float32, about one block of terms at
// a time (see kernels/totals.h). The later levels add in float64.
#include "dense/reduce.h"

#include <algorithm>
#include <utility>

#include "core/threads.h"
#include "dense/elementwise.h"
#include "dense/exact_totals.h"
#include "dense/fill.h"
#include "dense/map.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/reduce.h"
#include "kernels/short_axis.h"
#include "kernels/totals.h"

namespace strew {
namespace {

// The most elements that a kernel takes at once, so that they stay in the cache.
constexpr size_t kTile = 2048;
constexpr size_t kRowsPerPiece = 256;
// Rows narrower than this would not fill whole vectors, so several are treated as one wide row.
constexpr size_t kLeastWidth = 64;

struct alignas(16) Tile {
  uint8_t bytes[kTile * sizeof(double) + kReadSlack];
};

size_t DivideUp(size_t count, size_t step) { return (count - 1) / step + 1; }

// The kernels for one reduction. With a `watch`, they are the summing kernels of
// kernels/overflow.h, which report a possible overflow to it. Across reduces each contiguous run to
// one value, and Down reduces rows into a row of totals.
class Reducer {
 public:
  Reducer(Reduce reduce, DType dtype, OverflowWatch* watch)
      : identity(IdentityOf(reduce, dtype)),
        plain_(ReduceKernelsFor(reduce, dtype)),
        watch_(watch) {
    if (watch != nullptr) watched_ = WatchedSumKernelsFor(dtype);
  }

  void Across(void* out, const void* source, size_t runs, size_t length) const {
    if (watch_ == nullptr) return plain_.across(out, source, runs, length, identity);
    watch_->Report(watched_.across(out, source, runs, length));
  }

  void Down(void* totals, const void* source, size_t stride, size_t rows, size_t width) const {
    if (watch_ == nullptr) return plain_.down(totals, source, stride, rows, width);
    watch_->Report(watched_.down(totals, source, stride, rows, width));
  }

  Element identity;

 private:
  ReduceKernels plain_;
  WatchedSumKernels watched_ = {};
  OverflowWatch* watch_;
};

// One level of the tree. It reduces [outer, length, inner] to [outer, pieces, inner].
class Level {
 public:
  Level(const Tensor& x, const AxisSplit& split, Reduce reduce, DType dtype, OverflowWatch* watch)
      : x_(x),
        split_(split),
        dtype_(dtype),
        size_(SizeOf(dtype_)),
        x_size_(SizeOf(x.dtype)),
        reducer_(reduce, dtype, watch),
        joined_rows_(split.inner < kLeastWidth ? 4 * DivideUp(kLeastWidth, split.inner) : 1),
        piece_length_(split.inner == 1 ? kTile : kRowsPerPiece * joined_rows_),
        pieces_(DivideUp(split.length, piece_length_)) {}

  size_t pieces() const { return pieces_; }

  Tensor Run() const {
    const size_t count = split_.outer * pieces_;
    Tensor out{{static_cast<int64_t>(count * split_.inner)},
               dtype_,
               Buffer::Allocate(uint64_t{count} * split_.inner * size_)};
    const size_t length = std::min(piece_length_, split_.length);
    if (split_.inner == 1) {
      ParallelFor(count, uint64_t{length} * x_size_,
                  [&](size_t begin, size_t end) { ReduceRuns(begin, end, out.data()); });
    } else {
      const size_t tiles = DivideUp(split_.inner, kTile);
      ParallelFor(count * tiles, uint64_t{length} * std::min(split_.inner, kTile) * x_size_,
                  [&](size_t begin, size_t end) {
                    for (size_t i = begin; i < end; ++i)
                      ReduceTile(i / tiles, i % tiles, out.data());
                  });
    }
    return out;
  }

 private:
  // The address of a piece's first element. It also sets `length`, which is shorter for a last
  // piece.
  const uint8_t* StartOf(size_t piece, size_t& length) const {
    const size_t first = piece % pieces_ * piece_length_;
    length = std::min(piece_length_, split_.length - first);
    return x_.data() + (piece / pieces_ * split_.length + first) * split_.inner * x_size_;
  }

  const uint8_t* Widened(const uint8_t* source, size_t count, Tile& scratch) const {
    if (x_.dtype == dtype_) return source;
    CastElements(source, x_.dtype, scratch.bytes, dtype_, count);
    return scratch.bytes;
  }

  // Reduces the pieces from `begin` to `end`, where `inner` is 1 and so each piece is contiguous.
  void ReduceRuns(size_t begin, size_t end, uint8_t* out) const {
    Tile scratch;
    while (begin < end) {
      size_t length = 0;
      const uint8_t* source = StartOf(begin, length);
      const size_t runs = pieces_ > 1 ? 1 : std::min(kTile / length, end - begin);
      reducer_.Across(out + begin * size_, Widened(source, runs * length, scratch), runs, length);
      begin += runs;
    }
  }

  void ReduceDown(Tile& totals, const uint8_t* source, size_t stride, size_t rows,
                  size_t width) const {
    if (x_.dtype == dtype_) return reducer_.Down(totals.bytes, source, stride, rows, width);
    Tile scratch;
    for (size_t row = 0; row < rows; ++row) {
      reducer_.Down(totals.bytes, Widened(source + row * stride * x_size_, width, scratch), 0, 1,
                    width);
    }
  }

  void Clear(Tile& totals, size_t width) const {
    FillElements(totals.bytes, reducer_.identity, size_, (width + 3) & ~size_t{3});
  }

  // Reduces the rows of one piece, in the columns of one tile.
  void ReduceTile(size_t piece, size_t tile, uint8_t* out) const {
    const size_t inner = split_.inner;
    const size_t width = std::min(kTile, inner - tile * kTile);
    size_t rows = 0;
    const uint8_t* source = StartOf(piece, rows) + tile * kTile * x_size_;
    Tile totals;
    Clear(totals, width);
    if (joined_rows_ > 1 && rows >= 4 * joined_rows_) {
      const size_t wide = joined_rows_ * inner;
      Tile wide_totals;
      Clear(wide_totals, wide);
      ReduceDown(wide_totals, source, wide, rows / joined_rows_, wide);
      reducer_.Down(totals.bytes, wide_totals.bytes, inner, joined_rows_, inner);
      source += rows / joined_rows_ * wide * x_size_;
      rows %= joined_rows_;
    }
    ReduceDown(totals, source, inner, rows, width);
    CopyBytes(out + (piece * inner + tile * kTile) * size_, totals.bytes, width * size_);
  }

  const Tensor& x_;
  AxisSplit split_;
  DType dtype_;
  size_t size_;
  size_t x_size_;
  Reducer reducer_;
  size_t joined_rows_;
  size_t piece_length_;
  size_t pieces_;
};

// The dtype for the levels after the first, which worked in `dtype`. A 32-bit sum that is watched
// for overflow continues in 64 bits, so a total near the end of its range is not reported falsely.
DType LaterType(DType dtype, Reduce reduce, const OverflowWatch* watch = nullptr) {
  if (watch != nullptr && SizeOf(dtype) == 4) return DType::kInt64;
  return dtype == DType::kFloat32 && reduce == Reduce::kSum ? DType::kFloat64 : dtype;
}

bool IsShort(const Tensor& x, const AxisSplit& split) {
  return x.dtype == DType::kFloat32 && IsShortAxis(split);
}

// Reduces an input for which IsShort is true. This can also take a mean.
Tensor ReduceShort(const Tensor& x, const AxisSplit& split, Reduce reduce) {
  Tensor out = Tensor::Allocate(
      x.dtype, {static_cast<int64_t>(split.outer), static_cast<int64_t>(split.inner)});
  const size_t plane = split.length * split.inner;
  ParallelFor(split.outer, uint64_t{plane} * sizeof(float), [&](size_t begin, size_t end) {
    ReduceShortAxis(reduce, out.data<float>() + begin * split.inner,
                    x.data<float>() + begin * plane, {end - begin, split.length, split.inner});
  });
  return out;
}

// The result has `dtype` if one level was enough, and otherwise its LaterType.
Tensor ReduceInLevels(const Tensor& x, const AxisSplit& split, Reduce reduce, DType dtype,
                      OverflowWatch* watch = nullptr) {
  if (dtype == x.dtype && IsShort(x, split)) return ReduceShort(x, split, reduce);
  const Level level(x, split, reduce, dtype, watch);
  Tensor partials = level.Run();
  if (level.pieces() == 1) return partials;
  return ReduceInLevels(partials, {split.outer, level.pieces(), split.inner}, reduce,
                        LaterType(dtype, reduce, watch), watch);
}

}  // namespace

Tensor ReduceSplit(const Tensor& x, const AxisSplit& split, Reduce reduce) {
  const DType dtype = WideComputeType(x.dtype);
  if (x.size() > 0) return Cast(ReduceInLevels(x, split, reduce, dtype), dtype);
  return Filled(dtype, {static_cast<int64_t>(split.outer), static_cast<int64_t>(split.inner)},
                IdentityOf(reduce, dtype));
}

void ReduceBlock(uint8_t* out, const uint8_t* source, const AxisSplit& split, Reduce reduce,
                 DType dtype, OverflowWatch* watch) {
  if (dtype == DType::kFloat32 && IsShortAxis({4, split.length, split.inner})) {
    return ReduceShortAxis(reduce, reinterpret_cast<float*>(out),
                           reinterpret_cast<const float*>(source), split);
  }
  const Reducer reducer(reduce, dtype, watch);
  const auto [outer, length, inner] = split;
  const size_t size = SizeOf(dtype);
  const bool has_totals = LaterType(dtype, reduce) != dtype;
  const size_t piece = !has_totals ? length : inner == 1 ? kTile : kRowsPerPiece;
  if (inner == 1 && length <= piece) return reducer.Across(out, source, outer, length);
  Tile block;
  double totals[kTile];
  auto* const sums = reinterpret_cast<float*>(block.bytes);
  for (size_t plane = 0; plane < outer; ++plane, source += length * inner * size) {
    for (size_t column = 0; column < inner; column += kTile) {
      const size_t width = std::min(kTile, inner - column);
      FillElements(block.bytes, reducer.identity, size, (width + 3) & ~size_t{3});
      if (length > piece) FillElements(totals, 0, sizeof(double), width);
      for (size_t row = 0; row < length; row += piece) {
        const uint8_t* const first = source + (row * inner + column) * size;
        const size_t rows = std::min(piece, length - row);
        if (inner == 1) {
          reducer.Across(block.bytes, first, 1, rows);
        } else {
          reducer.Down(block.bytes, first, inner, rows, width);
        }
        if (length > piece) MoveToTotals(sums, totals, width);
      }
      if (length > piece) AddTotals(sums, totals, width);
      CopyBytes(std::exchange(out, out + width * size), block.bytes, width * size);
    }
  }
}

Walk ReductionWalk(const Shape& input, const Shape& kept) {
  Walk walk = Walk::Over(input);
  walk.Follow(0, kept);
  walk.Merge();
  return walk;
}

AxisSplit OnlyReducedAxis(const Walk& walk) {
  const int axis = walk.strides[0][0] == 0 ? 0 : 1;
  if (walk.rank <= axis || walk.rank > axis + 2 || walk.dims[axis] <= 1) return {};
  return {walk.Count(0, axis), walk.dims[axis], walk.Count(axis + 1, walk.rank)};
}

DType FirstStepType(DType dtype, Reduce reduce, size_t width) {
  const bool is_exact =
      reduce == Reduce::kMean && dtype == DType::kFloat32 && width <= kWidestExactMean;
  return is_exact ? DType::kFloat64 : WideComputeType(dtype);
}

// The longest reduced axis goes first, which keeps the intermediate results smallest.
Tensor ReduceWalk(const Tensor& x, Walk walk, Reduce reduce, DType dtype, const Shape& shape,
                  OverflowWatch* watch) {
  const bool is_mean = reduce == Reduce::kMean;
  if (x.size() == 0) return Filled(dtype, shape, is_mean ? ElementOf(__builtin_nan(""), dtype) : 0);
  const Reduce each_step = is_mean ? Reduce::kSum : reduce;
  const size_t width = walk.strides[0][walk.rank - 1] == 0 ? 1 : walk.dims[walk.rank - 1];
  Tensor result = x;
  for (DType step_type = FirstStepType(dtype, reduce, width);;
       step_type = LaterType(step_type, each_step, watch)) {
    int longest = -1;
    for (int axis = 0; axis < walk.rank; ++axis) {
      const size_t least = longest < 0 ? 1 : walk.dims[longest];
      if (walk.strides[0][axis] == 0 && walk.dims[axis] > least) longest = axis;
    }
    if (longest < 0) break;
    const AxisSplit split{walk.Count(0, longest), walk.dims[longest],
                          walk.Count(longest + 1, walk.rank)};
    const bool is_only_axis = split.length * shape.Count() == x.size();
    if (is_mean && is_only_axis && dtype == x.dtype && IsShort(x, split)) {
      return Cast(ReduceShort(x, split, reduce).As(shape), dtype);
    }
    result = ReduceInLevels(result, split, each_step, step_type, watch);
    walk.dims[longest] = 1;
  }
  result.shape = shape;
  if (const size_t count = x.size() / result.size(); is_mean && count > 1) {
    const Element divisor = ElementOf(static_cast<double>(count), result.dtype);
    Combine(Binary::kDiv, result, Filled(result.dtype, {}, divisor), result);
  }
  const bool is_exact = watch != nullptr && !watch->may_have_overflowed;
  return is_exact ? NarrowExactly(result, dtype) : Cast(result, dtype);
}

Tensor ReduceKeepingAxis(const Tensor& x, int axis, Reduce reduce) {
  Shape kept = x.shape;
  kept[axis] = 1;
  return ReduceSplit(x, SplitAt(x.shape, axis), reduce).As(kept);
}

}  // namespace strew
