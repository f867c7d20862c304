// Index tensors turned into checked row numbers, and remembered when they are used again.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/function_ref.h"
#include "core/indexing.h"
#include "core/tensor.h"
#include "kernels/groups.h"

namespace strew {

class IndexCache;

// One row number for each pick, every one valid or kSkipped. It lasts no longer than its tensor.
struct Rows {
  const uint32_t* data = nullptr;
  size_t count = 0;
  bool has_skips = false;
  bool groups_cheaply = false;  // They ascend, or their grouping will be kept.
  Buffer owned;                 // Empty where `data` is the index tensor's own storage.
  IndexCache* cache = nullptr;  // Where a grouping may be kept, from the second use on.
  uint32_t generation = 0;

  // Uninitialised.
  static Rows Allocate(uint64_t count);
};

// Checks every coordinate; fails with Code::kIndex, calling the tensor `name`.
Rows ResolveRows(const Tensor& indices, const char* name, const Addressing& addressing,
                 Bounds bounds);

// Whether the rows are better streamed than resolved: there are many, in one plane, and
// nothing is remembered of them.
bool PrefersStreaming(const Tensor& indices, const Addressing& addressing, Bounds bounds);

// ResolveRows without the array: calls `use(block, first_pick)` while each block is still in cache,
// and fails only afterwards. With `bytes_each` of 0 the blocks come in order, on this thread.
using BlockUser = FunctionRef<void(const Rows& block, size_t first)>;
void StreamRows(const Tensor& indices, const char* name, const Addressing& addressing,
                Bounds bounds, size_t bytes_each, BlockUser use);

// The picks of each row, in their own order. Every row is below `row_count`.
Groups GroupsOf(const Rows& rows, size_t row_count);

// Whether no row has enough picks to fill a block of terms, as far as an earlier use has shown.
bool AreRowsKnownToBeShort(const Rows& rows);
void RememberShortRows(const Rows& rows);

// 32-bit values, `each` for a pick, put in the order of `groups`. Empty where they are in it
// already.
Buffer InGroupOrder(const void* values, const Groups& groups, size_t each = 1);

// InGroupOrder for the rows of `from`, where `groups` are those of `to`. Kept if both are reused.
Buffer SourcesOf(const Rows& from, const Rows& to, const Groups& groups);

}  // namespace strew
