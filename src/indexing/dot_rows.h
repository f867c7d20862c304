#pragma once

#include <cstddef>

#include "core/tensor.h"
#include "indexing/rows.h"
#include "kernels/coded_rows.h"

namespace strew {

// For each pick, and each of the `heads` equal parts of a row: the dot product of that part of
// a[a_rows[e]] and of b[b_rows[e]], or 0 where either is skipped. The tables have any dtype, and
// `out`, which has one at least 32 bits wide, is not empty. Codes count only where there is one
// head.
void DotRows(const Tensor& a, const Rows& a_rows, const Tensor& b, const Rows& b_rows, size_t heads,
             size_t head_width, const Tensor& out, const CodedRows* a_coded = nullptr,
             const CodedRows* b_coded = nullptr);

}  // namespace strew
