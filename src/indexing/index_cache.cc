#include "indexing/index_cache.h"

#include <cstring>
#include <memory>

#include "core/tuning.h"
#include "dense/exact_totals.h"

namespace strew {

IndexCache* IndexCache::Of(const Tensor& indices) {
  if (indices.size() < tuning::kLeastIndicesToCache) return nullptr;
  std::unique_ptr<BufferCache>& cache = indices.storage.cache();
  if (!cache) cache = std::make_unique<IndexCache>();
  return static_cast<IndexCache*>(cache.get());
}

bool IndexCache::IsValidFor(const Addressing& now, Bounds bounds) const {
  const Addressing& then = addressing_;
  if (generation_ == 0) return false;
  // Indices that are their own row numbers suit any table that is long enough.
  if (summary_.in_range && then.IsIndexTheRow() && now.IsIndexTheRow()) {
    return summary_.largest < now.sizes[0];
  }
  const auto same = [](const auto& a, const auto& b) { return std::memcmp(a, b, sizeof a) == 0; };
  return (summary_.in_range || bounds_ == bounds) && then.depth == now.depth &&
         same(then.sizes, now.sizes) && same(then.strides, now.strides) &&
         then.base.rank == now.base.rank && same(then.base.dims, now.base.dims) &&
         same(then.base.strides, now.base.strides);
}

void IndexCache::Restart(const Addressing& addressing, Bounds bounds, const IndexSummary& summary) {
  Shed();
  addressing_ = addressing;
  bounds_ = bounds;
  summary_ = summary;
  has_short_rows = false;
  ++generation_;
}

void IndexCache::Shed() {
  rows = {};
  groups = {};
  sources = {};
  narrow = {};
}

int CachedMagnitudeBits(const Tensor& x) {
  IndexCache* const cache = IndexCache::Of(x);
  if (cache == nullptr) return MagnitudeBits(x);
  if (cache->magnitude_bits < 0) cache->magnitude_bits = MagnitudeBits(x);
  return cache->magnitude_bits;
}

}  // namespace strew
