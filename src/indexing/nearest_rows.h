// The exact search for the rows of a table that are nearest to each of some queries.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/indexing.h"
#include "core/tensor.h"
#include "kernels/coded_rows.h"

namespace strew {

struct Search {
  const Tensor& table;
  const CodedRows* coded;  // If the table holds codes.
  // Their dtype, float32 or float64, is that of the search and its scores. For a cosine in float32,
  // they must already be normalised.
  const Tensor& queries;
  const uint8_t* mask;  // A bool for each row, or null.
  size_t rows;
  size_t width;
  size_t query_count;
  size_t k;
  Metric metric;
};

// Fills both results, which are [query_count, k] and not empty. A row whose score is NaN is never
// among them.
void NearestRows(const Search& search, const Tensor& values, uint32_t* indices);

}  // namespace strew
