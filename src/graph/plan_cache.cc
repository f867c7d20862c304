#include "graph/plan_cache.h"

#include <algorithm>

namespace strew {

PlanList& PlanCache::For(std::span<const Value> feeds) {
  const auto same_shape = [](const Value& a, const Value& b) {
    return a.tensor.shape == b.tensor.shape;
  };
  Entry* oldest = entries_;
  for (Entry& entry : entries_) {
    if (std::equal(feeds.begin(), feeds.end(), entry.feeds.begin(), entry.feeds.end(),
                   same_shape)) {
      entry.last_use = ++uses_;
      return entry.list;
    }
    if (entry.last_use < oldest->last_use) oldest = &entry;
  }
  oldest->list.plans.clear();
  oldest->list.reuses = 0;
  oldest->feeds.resize(feeds.size());
  for (size_t feed = 0; feed < feeds.size(); ++feed) {
    oldest->feeds[feed].tensor.shape = feeds[feed].tensor.shape;
  }
  oldest->last_use = ++uses_;
  return oldest->list;
}

uint64_t PlanCache::CountReuses() const {
  uint64_t reuses = 0;
  for (const Entry& entry : entries_) reuses += entry.list.reuses;
  return reuses;
}

}  // namespace strew
