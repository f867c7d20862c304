// Index tensors turned into checked row numbers, and remembered when they are used again.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/indexing.h"
#include "core/tensor.h"
#include "kernels/groups.h"

namespace strew {

class IndexNotes;

// One row number for each pick, every one valid or kSkipped. It lasts no longer than its tensor.
struct Rows {
  const uint32_t* data = nullptr;
  size_t count = 0;
  bool has_skips = false;
  bool reused = false;
  Buffer owned;                 // Empty where `data` is the index tensor's own storage.
  IndexNotes* notes = nullptr;  // Where a grouping may be kept, from the second use on.
  uint32_t edition = 0;

  // Uninitialised.
  static Rows Allocate(size_t count);
};

// Checks every coordinate; fails with Code::kIndex, calling the tensor `name`.
Rows ResolveRows(const Tensor& indices, const char* name, const Addressing& addressing,
                 Bounds bounds);

// `to`, less the edges that `from` skips.
Rows SkipEitherEnd(const Rows& from, const Rows& to);

// The picks of each row, in their own order. Every row is below `row_count`.
Groups GroupsOf(const Rows& rows, size_t row_count);

}  // namespace strew
