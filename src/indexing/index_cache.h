// What is remembered of an index tensor that is used again: its range, its rows and their groups.
#pragma once

#include <cstdint>

#include "core/buffer.h"
#include "core/indexing.h"
#include "core/tensor.h"
#include "kernels/groups.h"
#include "kernels/resolve.h"

namespace strew {

// It holds for the addressing that the tensor was last used with.
class IndexCache final : public BufferCache {
 public:
  // The cache of `indices`, made on first use. Null for a tensor too short to need one.
  static IndexCache* Of(const Tensor& indices);

  bool HoldsFor(const Addressing& addressing, Bounds bounds) const;
  // Starts over with the findings of a first use, which cost no memory.
  void Restart(const Addressing& addressing, Bounds bounds, const IndexSummary& summary);
  void Shed() override;

  // Counts the restarts. Rows that were resolved before the last must leave the buffers alone.
  uint32_t generation() const { return generation_; }
  const IndexSummary& summary() const { return summary_; }

  bool has_short_rows = false;  // Known to fill no block of terms.
  bool is_ascending = false;    // searchSorted has checked the order of the values.
  Buffer rows;
  Groups groups;
  // Another index tensor's rows in the order of `groups`, and that cache's serial and generation.
  Buffer sources;
  uint64_t sources_key = 0;

 private:
  Addressing addressing_;
  Bounds bounds_ = Bounds::kError;
  uint32_t generation_ = 0;
  IndexSummary summary_;
};

}  // namespace strew
