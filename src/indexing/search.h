// A search for the rows of a table that are near to each of some queries.
#pragma once

#include <cmath>
#include <cstddef>

#include "core/indexing.h"
#include "core/tensor.h"
#include "indexing/row_filter.h"
#include "kernels/coded_rows.h"

namespace strew {

struct Search {
  const Tensor& table;
  const CodedRows* coded;  // If the table holds codes.
  // Their dtype, float32 or float64, is that of the search and its scores. For a cosine in float32,
  // they must already be normalised.
  const Tensor& queries;
  const RowFilter& filter;
  size_t width;
  size_t query_count;
  Metric metric;
  size_t limit;              // The most rows that a query gets.
  double floor = -INFINITY;  // The least score of a match. That of a distance is negative.

  bool is_wide() const { return queries.dtype == DType::kFloat64; }
  template <class T>
  const T* QueryAt(size_t query) const {
    return queries.data<T>() + query * width;
  }
};

}  // namespace strew
