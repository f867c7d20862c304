#include "graph/plan_cache.h"

namespace strew {
namespace {

constexpr size_t kMostEntries = 8;

}  // namespace

PlanList& PlanCache::For(std::span<const Value> feeds) {
  std::string key;
  for (const Value& feed : feeds) Piece(feed.tensor.shape).AppendTo(key);

  size_t at = 0;
  while (at < entries_.size() && entries_[at].key != key) ++at;
  if (at == entries_.size()) entries_.Add().key.swap(key);
  for (; at > 0; --at) entries_.Swap(at, at - 1);
  entries_.Truncate(kMostEntries);
  return entries_[0].plans;
}

}  // namespace strew
