// The description of one scatter, which segment reductions, edges and bags all reduce to.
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

// What becomes of the values that the target holds when the scatter starts.
enum class Start : uint8_t {
  kSelf,       // Each row's value is the first term of its reduction.
  kOverwrite,  // Addressed rows lose their values, and the other rows keep theirs.
  kFill,       // The target is uninitialised. Rows that no pick addresses are set to `fill`.
};

// For each pick e: target[to[e]] = reduce(target[to[e]], source[from[e]] * weights[e]).
struct ScatterJob {
  // Of any dtype. A source of rank 0 stands for rows that hold its value throughout.
  const Tensor& source;
  const Addressing& addressing;
  // Null until the picks are resolved, and between the blocks of a ScatterStream.
  const Rows* to = nullptr;
  // If null, pick e reads row e of the source. Otherwise the target is a single table, and a pick
  // that `from` skips is left out.
  const Rows* from = nullptr;
  // Of any dtype, and only with `from`. If a pick has several weights, its row is cut into that
  // many equal parts, or heads, and each weight multiplies one.
  const Tensor* weights = nullptr;
  Reduce reduce = Reduce::kSum;
  Start start = Start::kFill;
  Element fill = {};
  // Overrides the default of TermType. The target gets the reduced terms, rounded once.
  std::optional<DType> terms = std::nullopt;
  // How to decode the source, if it is a quantised table. Only with `from`.
  const CodedRows* coded = nullptr;
  // For an integer sum of 32 or 64 bits: where to report that a total may have overflowed.
  OverflowWatch* watch = nullptr;
  // Whether it stands in for another job, and so must round its sums as that job's paths do.
  bool is_derived = false;

  size_t RowBytes(DType dtype) const { return addressing.width * SizeOf(dtype); }
  size_t CountHeads() const { return weights != nullptr ? weights->size() / addressing.picks : 1; }
  // The dtype that the kernels read the source and the weights as, for a target of this dtype.
  DType TermType(DType target) const {
    return reduce == Reduce::kReplace ? target : terms.value_or(ComputeType(target));
  }
};

}  // namespace strew
