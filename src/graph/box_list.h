// A list whose items each have their own allocation. They never move, so one piece of code grows
// every such list, where std::vector would put a copy for each type into the binary.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace strew {

class Boxes {
 public:
  Boxes(Boxes&&) = default;
  Boxes& operator=(Boxes&&) = delete;
  ~Boxes() { Truncate(0); }

  size_t size() const { return items_.size(); }
  void Swap(size_t a, size_t b) { std::swap(items_[a], items_[b]); }
  // Destroys every item from the `size`th on.
  void Truncate(size_t size) noexcept;

 protected:
  explicit Boxes(void (*destroy)(void*)) : destroy_(destroy) {}

  // Destroys the item if there is no room for it.
  void* Keep(void* item);
  void* At(size_t at) const { return items_[at]; }

 private:
  std::vector<void*> items_;
  void (*destroy_)(void*);
};

template <class T>
class BoxList : public Boxes {
 public:
  BoxList() : Boxes([](void* item) { delete static_cast<T*>(item); }) {}

  template <class... Parts>
  T& Add(Parts&&... parts) {
    return *static_cast<T*>(Keep(new T{std::forward<Parts>(parts)...}));
  }

  T& operator[](size_t at) { return *static_cast<T*>(At(at)); }
  const T& operator[](size_t at) const { return *static_cast<const T*>(At(at)); }
};

}  // namespace strew
