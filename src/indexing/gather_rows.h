// Copies picked rows out of a table. Every gather comes through here. Rows are moved as bytes, so
// one routine serves all dtypes.
#pragma once

#include "core/indexing.h"
#include "core/tensor.h"
#include "dense/fill.h"
#include "indexing/rows.h"

namespace strew {

// picked[e] = table[rows[e]], or `fill` throughout where the pick is skipped.
void GatherRows(const Tensor& table, const Rows& rows, const Addressing& addressing,
                const Tensor& picked, Element fill = 0);

// ResolveRows and GatherRows. A bad index may be found only after some of `picked` is written.
void GatherByIndices(const Tensor& table, const Tensor& indices, const Addressing& addressing,
                     Bounds bounds, const Tensor& picked, Element fill = 0);

}  // namespace strew
