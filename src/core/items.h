// The type-erased storage behind Array, Shared and String. It knows only the size and destructor of
// its items, so the code that grows and frees them exists once in the wasm. The standard containers
// would repeat that code for every element type.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

namespace strew {

// A counted reference to an array of objects on the heap. It is a single pointer, which is null
// until something is reserved. Growing moves the objects with memcpy, so an object must not hold a
// pointer into itself, as std::string does.
class [[clang::trivial_abi]] Items {
 public:
  Items() = default;
  Items(const Items& other) noexcept : first_(Retain(other.first_)) {}
  Items(Items&& other) noexcept : first_(std::exchange(other.first_, nullptr)) {}
  [[gnu::noinline]] Items& operator=(const Items& other) noexcept;
  [[gnu::noinline]] Items& operator=(Items&& other) noexcept;
  ~Items() { Release(first_); }

  void* begin() const { return first_; }
  void* end() const { return EndOf(first_); }
  size_t size() const { return SizeOf(first_); }

  // Makes room for `count` more items, and returns where the next one goes. The storage may move,
  // so this must be its only reference.
  template <class T>
  void* Reserve(size_t count) {
    static_assert(alignof(T) <= alignof(std::max_align_t));
    if constexpr (std::is_trivially_destructible_v<T>) {
      return Reserve(count, sizeof(T), nullptr);
    } else {
      return Reserve(count, sizeof(T), [](void* item) noexcept { static_cast<T*>(item)->~T(); });
    }
  }
  // Adds one to the size, and returns the address of the new last item. Reserve it first.
  [[gnu::noinline]] void* Advance() noexcept;
  // Destroys the items from position `size` on.
  void Truncate(size_t size) noexcept { Truncate(first_, size); }

 private:
  using Destructor = void (*)(void* item) noexcept;
  struct Header;

  static Header& HeaderOf(void* first);
  [[gnu::noinline]] void* Reserve(size_t count, size_t item_bytes, Destructor destructor);
  // These take `first_` by value, not `this`, so that the caller can keep it in a register.
  [[gnu::noinline]] static void* EndOf(void* first) noexcept;
  [[gnu::noinline]] static size_t SizeOf(void* first) noexcept;
  [[gnu::noinline]] static void* Retain(void* first) noexcept;
  [[gnu::noinline]] static void Release(void* first) noexcept;
  [[gnu::noinline]] static void Truncate(void* first, size_t size) noexcept;

  void* first_ = nullptr;
};

}  // namespace strew
