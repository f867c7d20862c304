// The exact searches of `nearest` and `within`. A row whose score is NaN is never a match.
#pragma once

#include <cstdint>

#include "core/tensor.h"
#include "indexing/search.h"

namespace strew {

// Fills both results, which are [query_count, limit] and not empty.
void NearestRows(const Search& search, const Tensor& values, uint32_t* indices);

// Every match, by query and then best first.
struct Neighbours {
  Tensor values;
  Tensor rows;
  Tensor queries;
};
Neighbours RowsWithin(const Search& search);

}  // namespace strew
