// Points of up to four dimensions, which can be put in the order of a k-d tree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/buffer.h"
#include "core/dtype.h"

namespace strew {

// A list of finite points, each with the number of the row that it came from.
class Points {
 public:
  static constexpr size_t kMostAxes = 4;

  // `dtype` is float32 or float64.
  Points(DType dtype, size_t width, size_t capacity);

  // Adds `count` points, which lie end to end. With `as_directions`, they are scaled to length 1,
  // unless they are zero. A point with a NaN is dropped. Of one with an infinity, only the row is
  // kept, among `infinite_rows`.
  void Append(const void* points, const uint32_t* rows, size_t count, bool as_directions);

  // Reorders the points so that each aligned run of a power of two of them, down to `least`, is one
  // cell of a k-d tree: its two halves lie on either side of a cut across its longest axis. The
  // cuts are by count, so the tree is balanced however the points are clumped.
  void Arrange(size_t least);

  DType dtype() const { return dtype_; }
  size_t width() const { return width_; }
  size_t count() const { return count_; }
  // kMostAxes for each point. Those past its width are 0.
  template <class T>
  const T* coordinates() const {
    return coordinates_.data<T>();
  }
  std::span<const uint32_t> rows() const { return {rows_.data<uint32_t>(), count_}; }
  std::span<const uint32_t> infinite_rows() const {
    return {rows_.data<uint32_t>() + capacity_ - infinite_count_, infinite_count_};
  }

 private:
  template <class T>
  void AppendAs(const T* points, const uint32_t* rows, size_t count, bool as_directions);

  DType dtype_;
  size_t width_;
  size_t capacity_;
  size_t count_ = 0;
  size_t infinite_count_ = 0;
  Buffer coordinates_;
  Buffer rows_;  // The infinite ones are at the end.
};

// Scales a point of kMostAxes finite coordinates to length 1, unless it is zero.
void ToDirection(double* point);

}  // namespace strew
