// A graph network or a training loop uses the same indices over and over. This cache lives in the
// index tensor's storage, and saves checking, resolving and sorting them again. The first use
// records only their range, which takes no memory. From the second use on, it keeps buffers too.
#pragma once

#include <cstdint>

#include "core/buffer.h"
#include "core/indexing.h"
#include "core/tensor.h"
#include "kernels/groups.h"
#include "kernels/resolve.h"

namespace strew {

class IndexCache final : public BufferCache {
 public:
  // The cache of `indices`, which is made on first use. Null for a tensor too short to need one.
  static IndexCache* Of(const Tensor& indices);

  // Whether the indices give the same row numbers here as at their last use.
  bool IsValidFor(const Addressing& addressing, Bounds bounds) const;
  // Forgets everything, and records a first use under another addressing.
  void Restart(const Addressing& addressing, Bounds bounds, const IndexSummary& summary);
  void Shed() override;

  // Counts the restarts. One op may resolve the same tensor twice, under two addressings, and only
  // the Rows of the current generation may then read or fill the buffers below.
  uint32_t generation() const { return generation_; }
  const IndexSummary& summary() const { return summary_; }

  bool has_short_rows = false;  // No row has enough picks to fill a block of kernels/totals.h.
  bool is_ascending = false;    // searchSorted has checked the order of the values.
  int magnitude_bits = -1;      // The result of CachedMagnitudeBits, once that is known.
  Buffer rows;                  // The row numbers, unless the indices themselves serve as those.
  Groups groups;                // The picks, sorted by row.
  // When these indices are the `to` of edges: the row numbers of `from`, in the order of `groups`.
  // The key is the serial and the generation of the cache of `from`.
  Buffer sources;
  uint64_t sources_key = 0;
  // The same edges in the order that suits narrow rows, and the same kind of key.
  EdgeGroups narrow;
  uint64_t narrow_key = 0;

 private:
  Addressing addressing_;
  Bounds bounds_ = Bounds::kError;
  uint32_t generation_ = 0;
  IndexSummary summary_;
};

// MagnitudeBits, which reads a tensor only once however often it serves as an operand.
int CachedMagnitudeBits(const Tensor& x);

}  // namespace strew
