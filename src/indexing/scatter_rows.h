// The one routine behind every scatter, segment reduction, fused gather and bag.
#pragma once

#include <cstddef>

#include "core/indexing.h"
#include "core/tensor.h"
#include "dense/fill.h"
#include "indexing/rows.h"

namespace strew {

// What the rows of the target start from.
enum class Start : uint8_t {
  kSelf,       // Their present values, which take part in the reduction.
  kOverwrite,  // Addressed rows drop their values; the others keep them.
  kFill,       // Nothing: the target is uninitialised, and rows that get nothing get `fill`.
};

// For each pick e: target[to[e]] = reduce(target[to[e]], source[from[e]] * weights[e]).
struct ScatterJob {
  const Tensor& source;  // Of the target's dtype, or float16 under a float32 target.
  const Addressing& addressing;
  const Rows* to = nullptr;
  // Without it, pick e reads row e. With it there is one batch of one plane, and a pick that it
  // skips is ignored.
  const Rows* from = nullptr;
  const Tensor* weights = nullptr;  // Of any dtype.
  Reduce reduce = Reduce::kSum;
  Start start = Start::kFill;
  Element fill = {};
};

// Each row takes its picks in their own order, so every path and thread count gives the same bits.
// Under Start::kSelf and Start::kOverwrite the cost follows the picks, not the target, and the
// target is untouched if this fails.
void ScatterRows(const ScatterJob& job, const Tensor& target);

// ResolveRows and ScatterRows, for a job with no `to`, `from` or weights. The target must be new:
// a bad index may be found only after some of it is written.
void ScatterByIndices(ScatterJob job, const Tensor& indices, const char* name, Bounds bounds,
                      const Tensor& target);

}  // namespace strew
