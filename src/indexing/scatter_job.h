#pragma once

#include <cstddef>
#include <optional>

#include "core/indexing.h"
#include "core/tensor.h"
#include "dense/fill.h"
#include "indexing/rows.h"
#include "kernels/coded_rows.h"
#include "kernels/overflow.h"

namespace strew {

// What the rows of the target start from.
enum class Start : uint8_t {
  kSelf,       // Their present values, which take part in the reduction.
  kOverwrite,  // Addressed rows drop their values; the others keep them.
  kFill,       // Nothing: the target is uninitialised, and rows that get nothing get `fill`.
};

// For each pick e: target[to[e]] = reduce(target[to[e]], source[from[e]] * weights[e]).
struct ScatterJob {
  const Tensor& source;  // Of any dtype. One of rank 0 stands for every element.
  const Addressing& addressing;
  const Rows* to = nullptr;
  // Without it, pick e reads row e. With it there is one batch of one plane, and a pick that it
  // skips is ignored.
  const Rows* from = nullptr;
  // Of any dtype, and only with `from`. With several for each pick, each has its share of a row.
  const Tensor* weights = nullptr;
  Reduce reduce = Reduce::kSum;
  Start start = Start::kFill;
  Element fill = {};
  // What the terms are computed in, if not the target's compute type. They are rounded to the
  // target once, when they have been reduced.
  std::optional<DType> terms = std::nullopt;
  // What the source's bytes stand for, if they are codes. Only with `from`.
  const CodedRows* coded = nullptr;
  // For an integer sum of 32 or 64 bits: where to report that a total may have overflowed.
  OverflowWatch* watch = nullptr;

  size_t RowBytes(DType dtype) const { return addressing.width * SizeOf(dtype); }
};

}  // namespace strew
