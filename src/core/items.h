// The storage of Array, Shared and String. It knows its items only by their size and destructor, so
// the code that grows and frees them exists once; the standard containers repeat it for each type.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

namespace strew {

// A counted reference to a row of objects on the heap. It is one pointer, null while there is no
// room. Growing moves the objects as bytes, so none may point into itself, as a std::string does.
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

  // Makes room for `count` more, and gives the place of the next. Only for unshared items.
  template <class T>
  void* Reserve(size_t count) {
    static_assert(alignof(T) <= alignof(std::max_align_t));
    if constexpr (std::is_trivially_destructible_v<T>) {
      return Reserve(count, sizeof(T), nullptr);
    } else {
      return Reserve(count, sizeof(T), [](void* item) noexcept { static_cast<T*>(item)->~T(); });
    }
  }
  // Counts the next place as an item, and gives it.
  [[gnu::noinline]] void* Advance() noexcept;
  // Destroys those past `size`.
  void Truncate(size_t size) noexcept { Truncate(first_, size); }

 private:
  using Destructor = void (*)(void* item) noexcept;
  struct Header;

  static Header& HeaderOf(void* first);
  [[gnu::noinline]] void* Reserve(size_t count, size_t item_bytes, Destructor destructor);
  // These take the pointer itself, which lets a caller keep it in a register.
  [[gnu::noinline]] static void* EndOf(void* first) noexcept;
  [[gnu::noinline]] static size_t SizeOf(void* first) noexcept;
  [[gnu::noinline]] static void* Retain(void* first) noexcept;
  [[gnu::noinline]] static void Release(void* first) noexcept;
  [[gnu::noinline]] static void Truncate(void* first, size_t size) noexcept;

  void* first_ = nullptr;
};

}  // namespace strew
