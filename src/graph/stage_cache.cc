#include "graph/stage_cache.h"

#include <algorithm>
#include <utility>

namespace strew {
namespace {

const Shape& ShapeOf(const Value& value) { return value.tensor.shape; }

}  // namespace

Stages& StageCache::For(std::span<const Value> feeds, size_t most) {
  auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return std::ranges::equal(entry.feed_shapes, feeds, {}, {}, ShapeOf);
  });
  if (found == entries_.end()) {
    Entry entry;
    for (const Value& feed : feeds) entry.feed_shapes.push_back(ShapeOf(feed));
    if (entries_.size() == most) entries_.pop_back();
    entries_.push_back(std::move(entry));
    found = entries_.end() - 1;
  }
  std::rotate(entries_.begin(), found, found + 1);
  return entries_[0].stages;
}

}  // namespace strew
