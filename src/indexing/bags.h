// A bag is a list of ids whose rows embeddingBag reduces to one. Either each row of a matrix of ids
// is a bag, or the ids are one flat list, and `offsets` says where each bag starts.
#pragma once

#include <cstdint>

#include "core/tensor.h"
#include "indexing/rows.h"

namespace strew {

void RequireBagTypes(const Tensor& ids, const Tensor* offsets);

// Fails unless the shapes have one of those two forms. With `has_last_offset`, the offsets have one
// more entry, which is where the last bag ends.
int64_t CountBags(const Tensor& ids, const Tensor* offsets, bool has_last_offset);

// For each id, the number of its bag, which is its row in the result. Fails for bad offsets. If
// there are no bags, every id is skipped.
Rows BagsOf(const Tensor& ids, const Tensor* offsets, bool has_last_offset);

}  // namespace strew
