// How a vector index calls the search for nearest rows, both for its rows and for its centroids.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/array.h"
#include "core/indexing.h"
#include "core/tensor.h"
#include "indexing/row_filter.h"
#include "kernels/coded_rows.h"

namespace strew {

// The best rows for each query, as [queries, k]. A place that no row fills has kSkipped.
struct Ranking {
  Tensor values;
  Buffer rows;
};

// The k rows of `table` that pass the filter and are nearest to each query. For a cosine, the rows
// and the queries must have length 1.
Ranking RankRows(const Tensor& table, const CodedRows* coded, const Tensor& queries,
                 const RowFilter& filter, Metric metric, size_t k);

// Copies lists of numbers, of which list `i` begins at `starts[i]`. A single list is for all
// queries.
QueryLists ToQueryLists(const Array<uint32_t>& numbers, const Array<uint32_t>& starts);

}  // namespace strew
