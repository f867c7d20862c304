#include "graph/box_list.h"

namespace strew {

void Boxes::Truncate(size_t size) noexcept {
  for (; items_.size() > size; items_.pop_back()) destroy_(items_.back());
}

void* Boxes::Keep(void* item) {
  try {
    items_.push_back(item);
  } catch (...) {
    destroy_(item);
    throw;
  }
  return item;
}

}  // namespace strew
