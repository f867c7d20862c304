// Gathers and scatters do not read indices directly. Indices of any dtype and depth are first
// resolved: checked under their `bounds`, and turned into one 32-bit row number for each pick. The
// functions here do that, and go through the IndexCache for a tensor that is used again.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/function_ref.h"
#include "core/indexing.h"
#include "core/tensor.h"
#include "core/threads.h"
#include "kernels/groups.h"
#include "kernels/resolve.h"

namespace strew {

class IndexCache;

// One row number for each pick. Each is a valid row of the table, or kSkipped. It may point into
// the index tensor and its cache, so it must not outlive that tensor.
struct Rows {
  const uint32_t* data = nullptr;
  size_t count = 0;
  bool has_skips = false;
  bool groups_cheaply = false;  // The numbers ascend, or their sort will be cached.
  Buffer owned;                 // Empty where `data` is the index tensor's own storage.
  IndexCache* cache = nullptr;  // Set from the second use of the index tensor on.
  uint32_t generation = 0;      // The cache's generation when these were resolved.

  // The numbers are uninitialised. Write them through `owned`.
  static Rows Allocate(uint64_t count);
};

// Fails with Code::kIndex if a coordinate is out of bounds. The message calls the tensor `name`.
Rows ResolveRows(const Tensor& indices, const char* name, const Addressing& addressing,
                 Bounds bounds);

// ResolveRows for ids that may have a `mask` of their own shape. A pick where that is 0 is skipped,
// whatever its id. Such rows are never cached, since the next call may have another mask.
Rows ResolveMaskedRows(const Tensor& ids, const char* name, const Addressing& addressing,
                       Bounds bounds, const Tensor* mask);

// Whether StreamRows would be quicker than ResolveRows: the indices are many, address a single
// table, and are not cached.
bool PrefersStreaming(const Tensor& indices, const Addressing& addressing, Bounds bounds,
                      const Tensor* mask = nullptr);

// Resolves the indices a block at a time, and calls `use` on each block while it is still in cache.
// A bad index reaches `use` as kSkipped, and is reported after the last block. `bytes_each` is the
// work for one pick, from which the number of threads follows. With 0, the blocks come in order.
using BlockUser = FunctionRef<void(const Rows& block, size_t first)>;
void StreamRows(const Tensor& indices, const char* name, const Addressing& addressing,
                Bounds bounds, size_t bytes_each, BlockUser use, const Tensor* mask = nullptr);

// The steps of StreamRows, for a caller that divides the picks among threads itself.
class RowStream {
 public:
  // `mask` is that of ResolveMaskedRows.
  RowStream(const Tensor& indices, const char* name, const Addressing& addressing, Bounds bounds,
            const Tensor* mask = nullptr);

  const Addressing& addressing() const { return addressing_; }

  // Calls `use` on the picks [first, end). It cannot fail, and threads may call it at once.
  void Read(size_t first, size_t end, BlockUser use);
  // Once every pick has been read: fails for a bad index, or records a first use in the cache.
  void Finish() const;

 private:
  IndexSummary ResolveMasked(size_t first, size_t count, uint32_t* rows) const;

  const Tensor& indices_;
  const char* name_;
  const Addressing& addressing_;
  Bounds bounds_;
  Tensor mask_;  // As bool. It has no storage if there is none.
  IndexSummary summary_;
  SpinLock lock_;
};

// GroupByRow, through the cache. Every row number must be below `row_count`.
Groups GroupsOf(const Rows& rows, size_t row_count);

// Whether an earlier use found that no row has enough picks to fill a block of kernels/totals.h.
bool AreRowsKnownToBeShort(const Rows& rows);
void RememberShortRows(const Rows& rows);

// Reorders 32-bit values, of which every pick has `each`, to match the sorted picks of `groups`.
// Returns an empty buffer if they are in that order already.
Buffer InGroupOrder(const void* values, const Groups& groups, size_t each = 1);

// InGroupOrder for the row numbers of `from`, where `groups` are those of `to`. The result is
// cached if both index tensors have been used before.
Buffer SourcesOf(const Rows& from, const Rows& to, const Groups& groups);

// The edges of narrow rows, sorted by `to`. Where there is a cache to keep it, the groups are also
// put in the order of OrderByLength, so their rows need not ascend.
EdgeGroups NarrowGroupsOf(const Rows& from, const Rows& to, size_t row_count);

}  // namespace strew
