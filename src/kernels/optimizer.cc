#include "kernels/optimizer.h"

#include <algorithm>

#include "core/buffer.h"
#include "kernels/fetch.h"
#include "kernels/half.h"
#include "kernels/map.h"
#include "kernels/simd.h"

namespace strew {
namespace {

constexpr size_t kTile = 256;
// Longer lists of rows are summed pairwise, so that the error grows only with the logarithm of
// their number.
constexpr size_t kMostRowsInOrder = 32;

struct alignas(16) Tile {
  uint8_t bytes[kTile * sizeof(double) + kReadSlack];
};

// Updates `count` elements from element `at` on. `slopes` is their gradient.
template <class T, bool kHasHalves = false>
HWY_NOINLINE void Apply(const Update& update, size_t at, const uint8_t* slopes, size_t count) {
  T* const parameter = reinterpret_cast<T*>(update.parameter) + at;
  [[maybe_unused]] uint16_t* const halves = kHasHalves ? update.halves + at : nullptr;
  const T* const gradient = reinterpret_cast<const T*>(slopes);
  T* const mean = update.mean != nullptr ? reinterpret_cast<T*>(update.mean) + at : nullptr;
  T* const squares = reinterpret_cast<T*>(update.squares) + at;
  const Full<T> d;
  const auto all = [&](double value) { return hn::Set(d, static_cast<T>(value)); };
  const auto mean_share = all(update.mean_share);
  const auto squares_kept = all(update.squares_kept);
  const auto squares_share = all(update.squares_share);
  const auto size = all(update.size);
  const auto epsilon = all(update.epsilon);
  const auto least = all(update.least_mean);
  const auto shrinkage = all(update.shrinkage);
  const auto penalty = all(update.penalty);
  // A decay of 0 is skipped, since its product with an infinite parameter would be NaN.
  const bool shrinks = update.shrinkage != 0;
  const bool has_penalty = update.penalty != 0;
  // `part` says how many lanes are loaded and stored.
  const auto step = [&](auto part, size_t i) __attribute__((always_inline)) {
    const auto load = [&](const T* from) {
      return hn::ResizeBitCast(d, hn::LoadU(part, from + i));
    };
    const auto store = [&](auto value, T* to) {
      hn::StoreU(hn::ResizeBitCast(part, value), part, to + i);
    };
    const hn::Rebind<uint16_t, Full<T>> dh;
    const hn::Rebind<uint16_t, decltype(part)> half_part;
    auto value = load(parameter);
    if constexpr (kHasHalves) {
      const auto stored = hn::ResizeBitCast(dh, hn::LoadU(half_part, halves + i));
      const auto is_current = hn::Eq(ToHalf()(dh, value), stored);
      if (HWY_UNLIKELY(!hn::AllTrue(dh, is_current))) {
        const auto keeps = hn::PromoteMaskTo(Full<uint32_t>(), dh, is_current);
        value = hn::IfThenElse(hn::RebindMask(d, keeps), value, FromHalf()(d, stored));
      }
    }
    auto g = load(gradient);
    if (has_penalty) g = hn::Add(g, hn::Mul(value, penalty));
    const auto total =
        hn::Add(hn::Mul(load(squares), squares_kept), hn::Mul(hn::Mul(g, squares_share), g));
    auto direction = g;
    if (mean != nullptr) {
      const auto old = load(mean);
      direction = hn::Add(old, hn::Mul(hn::Sub(g, old), mean_share));
      direction = hn::IfThenZeroElse(hn::Lt(hn::Abs(direction), least), direction);
      store(direction, mean);
    }
    store(total, squares);
    auto change = hn::Div(hn::Mul(direction, size), hn::Add(hn::Sqrt(total), epsilon));
    if (shrinks) change = hn::Add(change, hn::Mul(value, shrinkage));
    value = hn::Sub(value, change);
    if constexpr (kHasHalves)
      hn::StoreU(hn::ResizeBitCast(half_part, ToHalf()(dh, value)), half_part, halves + i);
    store(value, parameter);
  };
  size_t i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) step(d, i);
  for (; i < count; ++i) step(hn::FixedTag<T, 1>(), i);
}

void UpdateRange(const Update& update, size_t at, const uint8_t* gradient, size_t count) {
  if (update.halves != nullptr) return Apply<float, true>(update, at, gradient, count);
  if (update.dtype == DType::kFloat32) return Apply<float>(update, at, gradient, count);
  Apply<double>(update, at, gradient, count);
}

// Up to kTile columns of the gradient's rows, in the order of the groups.
struct Columns {
  MapKernel add;
  const uint32_t* order;
  size_t row_bytes;
  const uint8_t* first = nullptr;
  size_t count = 0;

  const uint8_t* Row(size_t place) const {
    return first + (order != nullptr ? order[place] : place) * row_bytes;
  }

  const uint8_t* Add(const uint8_t* a, const uint8_t* b, Tile& room) const {
    const MapSource sources[] = {{a, 1}, {b, 1}};
    add(room.bytes, sources, count);
    return room.bytes;
  }

  // Returns the sum of the rows [begin, end). It is computed in `room`, unless there is only one
  // row, which is returned in place.
  const uint8_t* Sum(size_t begin, size_t end, Tile& room) const {
    if (end - begin > kMostRowsInOrder) {
      Tile other;
      const size_t middle = begin + (end - begin) / 2;
      return Add(Sum(begin, middle, room), Sum(middle, end, other), room);
    }
    const uint8_t* total = Row(begin);
    while (++begin < end) total = Add(total, Row(begin), room);
    return total;
  }
};

}  // namespace

void UpdateElements(const Update& update, size_t begin, size_t end) {
  UpdateRange(update, begin, update.gradient + begin * SizeOf(update.dtype), end - begin);
}

void UpdateRows(const Update& update, const Groups& groups, size_t begin, size_t end,
                size_t width) {
  const auto* rows = groups.rows.data<uint32_t>();
  const auto* starts = groups.starts.data<uint32_t>();
  const uint32_t* order = groups.order ? groups.order.data<uint32_t>() : nullptr;
  const DType dtype = update.dtype;
  const size_t row_bytes = width * SizeOf(dtype);
  Columns columns{BinaryKernel(Binary::kAdd, dtype), order, row_bytes};
  Tile room;
  // Rows of four arrays are prefetched together, so each gets a quarter of the room. A very long
  // row is left to the processor's own prefetcher.
  const size_t batch = RowsToPrefetch(row_bytes) / 4;
  for (size_t group = begin, fetched = begin; group < end; ++group) {
    if (group == fetched && batch > 0) {
      const size_t count = std::min(batch, end - group);
      fetched += count;
      PrefetchRows(update.parameter, rows + group, count, row_bytes);
      if (update.halves != nullptr) {
        PrefetchRows(reinterpret_cast<const uint8_t*>(update.halves), rows + group, count,
                     width * sizeof(uint16_t));
      }
      PrefetchRows(update.squares, rows + group, count, row_bytes);
      if (update.mean != nullptr) PrefetchRows(update.mean, rows + group, count, row_bytes);
      if (order != nullptr) {
        const size_t picks = std::min<size_t>(starts[fetched] - starts[group], 4 * batch);
        PrefetchRows(update.gradient, order + starts[group], picks, row_bytes);
      }
    }
    for (size_t column = 0; column < width; column += kTile) {
      columns.first = update.gradient + column * SizeOf(dtype);
      columns.count = std::min(kTile, width - column);
      UpdateRange(update, rows[group] * width + column,
                  columns.Sum(starts[group], starts[group + 1], room), columns.count);
    }
  }
}

}  // namespace strew
