#include "kernels/optimizer.h"

#include <algorithm>

#include "core/buffer.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/fetch.h"
#include "kernels/map.h"
#include "kernels/simd.h"

namespace strew {
namespace {

constexpr size_t kTile = 256;
// More rows are summed in halves, so that the error grows only with the logarithm of their number.
constexpr size_t kMostRowsInOrder = 32;

struct alignas(16) Tile {
  uint8_t bytes[kTile * sizeof(double) + kReadSlack];
};

// Updates the state from element `at` on. `values` are the parameter's, in the type of the state.
template <class T>
HWY_NOINLINE void Apply(const Update& update, size_t at, uint8_t* values, const uint8_t* slopes,
                        size_t count) {
  T* const parameter = reinterpret_cast<T*>(values);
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
  // `part` says how many lanes are loaded and stored.
  const auto step = [&](auto part, size_t i) __attribute__((always_inline)) {
    const auto load = [&](const T* from) {
      return hn::ResizeBitCast(d, hn::LoadU(part, from + i));
    };
    const auto store = [&](auto value, T* to) {
      hn::StoreU(hn::ResizeBitCast(part, value), part, to + i);
    };
    const auto g = load(gradient);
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
    const auto change = hn::Div(hn::Mul(direction, size), hn::Add(hn::Sqrt(total), epsilon));
    store(hn::Sub(load(parameter), change), parameter);
  };
  size_t i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) step(d, i);
  for (; i < count; ++i) step(hn::FixedTag<T, 1>(), i);
}

HWY_NOINLINE void UpdateTile(const Update& update, size_t at, const uint8_t* gradient,
                             size_t count) {
  uint8_t* const stored = update.parameter + at * SizeOf(update.dtype);
  if (update.dtype == DType::kFloat32) return Apply<float>(update, at, stored, gradient, count);
  if (update.dtype == DType::kFloat64) return Apply<double>(update, at, stored, gradient, count);
  Tile halves;
  Tile widened;
  // A cast would read past the tile.
  CopyBytes(halves.bytes, stored, count * sizeof(uint16_t));
  CastElements(halves.bytes, DType::kFloat16, widened.bytes, DType::kFloat32, count);
  Apply<float>(update, at, widened.bytes, gradient, count);
  CastElements(widened.bytes, DType::kFloat32, stored, DType::kFloat16, count);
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

  // The sum of the rows in [begin, end): in `room`, or a lone row where it lies.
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
  const size_t size = SizeOf(ComputeType(update.dtype));
  for (; begin < end; begin += kTile) {
    UpdateTile(update, begin, update.gradient + begin * size, std::min(kTile, end - begin));
  }
}

void UpdateRows(const Update& update, const Groups& groups, size_t begin, size_t end,
                size_t width) {
  const auto* rows = groups.rows.data<uint32_t>();
  const auto* starts = groups.starts.data<uint32_t>();
  const uint32_t* order = groups.order ? groups.order.data<uint32_t>() : nullptr;
  const DType dtype = ComputeType(update.dtype);
  const size_t row_bytes = width * SizeOf(dtype);
  Columns columns{BinaryKernel(Binary::kAdd, dtype), order, row_bytes};
  Tile room;
  // Rows of four arrays are fetched together. The processor follows a very long one by itself.
  const size_t batch = RowsToFetch(row_bytes) / 4;
  for (size_t group = begin, fetched = begin; group < end; ++group) {
    if (group == fetched && batch > 0) {
      const size_t count = std::min(batch, end - group);
      fetched += count;
      FetchRows(update.parameter, rows + group, count, width * SizeOf(update.dtype));
      FetchRows(update.squares, rows + group, count, row_bytes);
      if (update.mean != nullptr) FetchRows(update.mean, rows + group, count, row_bytes);
      if (order != nullptr) {
        const size_t picks = std::min<size_t>(starts[fetched] - starts[group], 4 * batch);
        FetchRows(update.gradient, order + starts[group], picks, row_bytes);
      }
    }
    for (size_t column = 0; column < width; column += kTile) {
      columns.first = update.gradient + column * SizeOf(dtype);
      columns.count = std::min(kTile, width - column);
      UpdateTile(update, rows[group] * width + column,
                 columns.Sum(starts[group], starts[group + 1], room), columns.count);
    }
  }
}

}  // namespace strew
