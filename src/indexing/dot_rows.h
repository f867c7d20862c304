// Dot products of pairs of gathered rows, for gatherDot and the gradients of weights. The rows are
// read where they lie, or converted a few at a time, so they are never all gathered.
#pragma once

#include <cstddef>

#include "core/tensor.h"
#include "dense/fill.h"
#include "indexing/rows.h"
#include "kernels/coded_rows.h"

namespace strew {

struct DotOptions {
  // How to decode each table, if it is quantised. They are ignored if there are several heads.
  const CodedRows* a_coded = nullptr;
  const CodedRows* b_coded = nullptr;
  Element fill = 0;  // The result where either row is skipped.
  Cotangent cotangent = Cotangent::kNone;
};

// For each pick, and each of the `heads` equal parts of a row: the dot product of that part of
// a[a_rows[e]] and of b[b_rows[e]]. The tables have any dtype. `out` is not empty, and its dtype is
// at least 32 bits wide.
void DotRows(const Tensor& a, const Rows& a_rows, const Tensor& b, const Rows& b_rows, size_t heads,
             size_t head_width, const Tensor& out, const DotOptions& options = {});

}  // namespace strew
