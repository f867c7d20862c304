#include "kernels/optimizer.h"

#include <algorithm>
#include <limits>

#include "core/buffer.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/fetch.h"
#include "kernels/simd.h"

namespace strew {
namespace {

constexpr size_t kTile = 256;
// More rows are summed in halves, so that the error grows only with the logarithm of their number.
constexpr size_t kMostRowsInOrder = 32;

// Calls `step(d, i)` on whole vectors, and then on single lanes.
template <class T, class Step>
HWY_INLINE void ForLanes(size_t count, const Step& step) {
  size_t i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) step(Full<T>(), i);
  for (; i < count; ++i) step(hn::FixedTag<T, 1>(), i);
}

// Updates up to kTile elements from `at` on.
template <class T>
void UpdateTile(const Update& update, size_t at, const T* gradient, size_t count) {
  alignas(16) T widened[kTile + kReadSlack];
  alignas(16) uint16_t halves[kTile + kReadSlack];
  const bool is_half = sizeof(T) == sizeof(float) && update.dtype == DType::kFloat16;
  uint8_t* const stored = update.parameter + at * (is_half ? sizeof(uint16_t) : sizeof(T));
  if (is_half) {
    // A cast would read past the tile.
    CopyBytes(halves, stored, count * sizeof(uint16_t));
    CastElements(halves, DType::kFloat16, widened, DType::kFloat32, count);
  }
  T* const parameter = is_half ? widened : reinterpret_cast<T*>(stored);
  T* const mean = update.mean != nullptr ? reinterpret_cast<T*>(update.mean) + at : nullptr;
  T* const squares = reinterpret_cast<T*>(update.squares) + at;
  const auto mean_share = static_cast<T>(1 - update.beta1);
  const auto squares_kept = static_cast<T>(mean != nullptr ? update.beta2 : 1);
  const auto squares_share = static_cast<T>(mean != nullptr ? 1 - update.beta2 : 1);
  const auto size = static_cast<T>(update.size);
  const auto epsilon = static_cast<T>(update.epsilon);

  ForLanes<T>(count, [&](auto d, size_t i) __attribute__((always_inline)) {
    const auto g = hn::LoadU(d, gradient + i);
    auto direction = g;
    if (mean != nullptr) {
      const auto old = hn::LoadU(d, mean + i);
      direction = hn::Add(old, hn::Mul(hn::Sub(g, old), hn::Set(d, mean_share)));
      // Where the gradient stays 0 the mean would sink into subnormals, which can be very slow.
      direction = hn::IfThenZeroElse(
          hn::Lt(hn::Abs(direction), hn::Set(d, std::numeric_limits<T>::min())), direction);
      hn::StoreU(direction, d, mean + i);
    }
    const auto total = hn::Add(hn::Mul(hn::LoadU(d, squares + i), hn::Set(d, squares_kept)),
                               hn::Mul(hn::Mul(g, hn::Set(d, squares_share)), g));
    hn::StoreU(total, d, squares + i);
    const auto change = hn::Div(direction, hn::Add(hn::Sqrt(total), hn::Set(d, epsilon)));
    hn::StoreU(hn::Sub(hn::LoadU(d, parameter + i), hn::Mul(change, hn::Set(d, size))), d,
               parameter + i);
  });
  if (is_half) CastElements(widened, DType::kFloat32, stored, DType::kFloat16, count);
}

// A tile's worth of columns of the gradient's rows, in the order of the groups.
template <class T>
struct Columns {
  const T* first;
  const uint32_t* order;
  size_t width;
  size_t count;

  const T* Row(size_t place) const {
    return first + (order != nullptr ? order[place] : place) * width;
  }

  // The sum of the rows in [begin, end): in `room`, or a lone row where it lies.
  const T* Sum(size_t begin, size_t end, T* room) const {
    if (end - begin > kMostRowsInOrder) {
      alignas(16) T other[kTile];
      const size_t middle = begin + (end - begin) / 2;
      return Add(Sum(begin, middle, room), Sum(middle, end, other), room);
    }
    const T* total = Row(begin);
    while (++begin < end) total = Add(total, Row(begin), room);
    return total;
  }

  const T* Add(const T* a, const T* b, T* out) const {
    const Full<T> d;
    for (size_t i = 0; i < count; i += kLanes<T>) {
      hn::Store(hn::Add(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, out + i);
    }
    return out;
  }
};

template <class T>
void UpdateElementsOf(const Update& update, size_t begin, size_t end) {
  for (; begin < end; begin += kTile) {
    UpdateTile(update, begin, reinterpret_cast<const T*>(update.gradient) + begin,
               std::min(kTile, end - begin));
  }
}

template <class T>
void UpdateRowsOf(const Update& update, const Groups& groups, size_t begin, size_t end,
                  size_t width) {
  const auto* rows = groups.rows.data<uint32_t>();
  const auto* starts = groups.starts.data<uint32_t>();
  const uint32_t* order = groups.order ? groups.order.data<uint32_t>() : nullptr;
  alignas(16) T room[kTile];
  for (size_t group = begin; group < end; ++group) {
    for (size_t column = 0; column < width; column += kTile) {
      const Columns<T> columns{reinterpret_cast<const T*>(update.gradient) + column, order, width,
                               std::min(kTile, width - column)};
      UpdateTile(update, rows[group] * width + column,
                 columns.Sum(starts[group], starts[group + 1], room), columns.count);
    }
  }
}

}  // namespace

void UpdateElements(const Update& update, size_t begin, size_t end) {
  (update.dtype == DType::kFloat64 ? UpdateElementsOf<double>
                                   : UpdateElementsOf<float>)(update, begin, end);
}

void UpdateRows(const Update& update, const Groups& groups, size_t begin, size_t end,
                size_t width) {
  (update.dtype == DType::kFloat64 ? UpdateRowsOf<double> : UpdateRowsOf<float>)(update, groups,
                                                                                 begin, end, width);
}

}  // namespace strew
