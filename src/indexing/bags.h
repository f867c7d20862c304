// Ids in bags: the rows of a matrix, or runs of a flat list that start at offsets.
#pragma once

#include <cstdint>

#include "core/tensor.h"
#include "indexing/rows.h"

namespace strew {

void RequireBagTypes(const Tensor& ids, const Tensor* offsets);

// Fails unless the shapes are those of bags. A last offset is the end of the last bag.
int64_t CountBags(const Tensor& ids, const Tensor* offsets, bool has_last_offset);

// The bag of each id. With no bags at all, every id is skipped.
Rows BagsOf(const Tensor& ids, const Tensor* offsets, bool has_last_offset);

}  // namespace strew
