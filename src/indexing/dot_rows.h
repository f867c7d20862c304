#pragma once

#include <cstddef>

#include "core/tensor.h"
#include "dense/fill.h"
#include "indexing/rows.h"
#include "kernels/coded_rows.h"

namespace strew {

struct DotOptions {
  // What each table's bytes stand for, if they are codes. Only used where there is one head.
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
