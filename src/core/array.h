// A growable array. It replaces std::vector, whose code is repeated for every element type and
// would make the wasm much larger. See items.h.
#pragma once

#include <cassert>
#include <cstddef>
#include <initializer_list>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include "core/items.h"

namespace strew {

// True for a class whose members all move as bytes, unless it has a destructor or a copy or move
// constructor of its own. Then it must say so with [[clang::trivial_abi]]. The builtin's successor
// is missing from the Clang versions that build the native tests.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-builtins"
template <class T>
inline constexpr bool kMovesAsBytes = __is_trivially_relocatable(T);
#pragma clang diagnostic pop

// Has the part of std::vector's interface that the library needs. If a call runs out of memory, the
// array is left as it was.
template <class T>
class [[clang::trivial_abi]] Array {
 public:
  using value_type = T;

  Array() = default;
  explicit Array(size_t size) { resize(size); }
  Array(size_t size, const T& item) {
    MakeRoom(size);
    while (size-- > 0) push_back(item);
  }
  Array(std::initializer_list<T> items) { Append(items); }
  Array(const Array& other) { Append(other); }
  Array(Array&& other) noexcept = default;
  Array& operator=(const Array& other) { return *this = Array(other); }
  Array& operator=(Array&& other) noexcept = default;
  ~Array() = default;

  size_t size() const { return items_.size(); }
  bool empty() const { return size() == 0; }
  T* data() { return static_cast<T*>(items_.begin()); }
  const T* data() const { return static_cast<const T*>(items_.begin()); }
  T* begin() { return data(); }
  const T* begin() const { return data(); }
  T* end() { return static_cast<T*>(items_.end()); }
  const T* end() const { return static_cast<const T*>(items_.end()); }
  T& operator[](size_t at) { return data()[Checked(at)]; }
  const T& operator[](size_t at) const { return data()[Checked(at)]; }
  T& back() { return end()[-1]; }
  const T& back() const { return end()[-1]; }

  bool operator==(const Array& other) const {
    for (size_t at = 0; at < size() && at < other.size(); ++at) {
      if (!((*this)[at] == other[at])) return false;
    }
    return size() == other.size();
  }
  bool Contains(const T& wanted) const {
    for (const T& item : *this) {
      if (item == wanted) return true;
    }
    return false;
  }

  // Reserves space for `count` more items, beyond the present ones.
  void MakeRoom(size_t count) { items_.Reserve<T>(count); }
  // These return the new item. An `item` that is moved in must not be an item of this array, since
  // growing would leave the reference dangling.
  T& push_back(T&& item) { return *new (Next()) T(std::move(item)); }
  T& push_back(const T& item) { return push_back(T(item)); }
  T& emplace_back() { return *new (Next()) T(); }
  // `items` must not point into this array.
  void Append(std::span<const T> items) {
    MakeRoom(items.size());
    for (const T& item : items) push_back(item);
  }
  void Insert(size_t position, T item) {
    for (T* at = &push_back(std::move(item)); at != begin() + position; --at)
      std::swap(at[0], at[-1]);
  }
  void resize(size_t size) {
    Truncate(size);
    MakeRoom(size - this->size());
    while (this->size() < size) emplace_back();
  }

  void Truncate(size_t size) noexcept { items_.Truncate(size); }
  void clear() noexcept { Truncate(0); }
  void pop_back() noexcept { Truncate(size() - 1); }
  template <class Predicate>
  void EraseIf(const Predicate& is_unwanted) {
    size_t kept = 0;
    for (T& item : *this) {
      if (!is_unwanted(item)) std::swap((*this)[kept++], item);
    }
    Truncate(kept);
  }

 private:
  size_t Checked(size_t at) const {
    assert(at < size());
    return at;
  }

  // Adds a slot at the end and returns it. The size grows at once, so the caller must construct an
  // item there without throwing.
  [[gnu::noinline, gnu::returns_nonnull]] void* Next() {
    static_assert(std::is_nothrow_move_constructible_v<T>);
    static_assert(kMovesAsBytes<T>, "an Array moves its items as bytes when it grows");
    MakeRoom(1);
    return items_.Advance();
  }

  Items items_;
};

}  // namespace strew
