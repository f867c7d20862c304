#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

#include "core/items.h"

namespace strew {

// A smaller std::shared_ptr. Its count is not atomic, so all owners must be on one thread.
// `Shared<void>` keeps an object of any type alive, without giving access to it.
template <class T>
class [[clang::trivial_abi]] Shared {
 public:
  Shared() = default;
  // NOLINTBEGIN(google-explicit-constructor): it converts as a pointer does.
  Shared(std::nullptr_t) {}
  template <class Other>
    requires std::is_convertible_v<Other*, T*> && (std::is_void_v<T> || std::is_const_v<T>)
  Shared(Shared<Other> other) : items_(std::move(other.items_)) {}
  // NOLINTEND(google-explicit-constructor)

  template <class... Arguments>
  static Shared Make(Arguments&&... arguments) {
    Shared shared;
    new (shared.items_.template Reserve<T>(1)) T(std::forward<Arguments>(arguments)...);
    shared.items_.Advance();
    return shared;
  }

  T* get() const { return static_cast<T*>(items_.begin()); }
  T* operator->() const { return get(); }
  std::add_lvalue_reference_t<T> operator*() const { return *get(); }
  explicit operator bool() const { return get() != nullptr; }
  bool operator==(const Shared& other) const { return get() == other.get(); }

 private:
  template <class Other>
  friend class Shared;

  Items items_;
};

}  // namespace strew
