#pragma once

#include <cstddef>

#include "core/array.h"

namespace strew {

// A list whose length is set once. Up to kInline items are stored inline, since a heap allocation
// would be a noticeable part of the time of a small op.
template <class T, size_t kInline = 2>
class ShortList {
 public:
  ShortList() = default;
  explicit ShortList(size_t size) { Resize(size); }

  // The list must still be empty.
  void Resize(size_t size) {
    if (size > kInline) {
      spilled_.resize(size);
    } else {
      inline_size_ = size;
    }
  }

  size_t size() const { return inline_size_ + spilled_.size(); }
  T* begin() { return spilled_.empty() ? inline_ : spilled_.data(); }
  const T* begin() const { return spilled_.empty() ? inline_ : spilled_.data(); }
  T* end() { return begin() + size(); }
  const T* end() const { return begin() + size(); }
  T& operator[](size_t at) { return begin()[at]; }
  const T& operator[](size_t at) const { return begin()[at]; }

 private:
  T inline_[kInline] = {};
  size_t inline_size_ = 0;
  Array<T> spilled_;
};

}  // namespace strew
