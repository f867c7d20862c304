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
  const float* queries;    // Of length 1 or 0, for a cosine.
  const uint8_t* mask;     // A bool for each row, or null.
  size_t rows;
  size_t width;
  size_t query_count;
  size_t k;
  Metric metric;
};

// Fills both arrays, which are [query_count, k] and not empty.
void NearestRows(const Search& search, float* values, uint32_t* indices);

}  // namespace strew
