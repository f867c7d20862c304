#include "search/ranking.h"

#include "indexing/nearest_rows.h"
#include "kernels/copy.h"

namespace strew {

Ranking RankRows(const Tensor& table, const CodedRows* coded, const Tensor& queries,
                 const RowFilter& filter, Metric metric, size_t k) {
  const size_t count = queries.shape.Count(0, 1);
  Ranking ranking{Tensor::Allocate(DType::kFloat32, {queries.shape[0], static_cast<int64_t>(k)}),
                  Buffer::Of<uint32_t>(uint64_t{count} * k)};
  if (count == 0 || k == 0) return ranking;
  NearestRows({.table = table,
               .coded = coded,
               .queries = queries,
               .filter = filter,
               .width = queries.shape.Count(1),
               .query_count = count,
               .metric = metric == Metric::kCosine ? Metric::kDot : metric,
               .limit = k},
              ranking.values, ranking.rows.data<uint32_t>());
  return ranking;
}

QueryLists ToQueryLists(const Array<uint32_t>& numbers, const Array<uint32_t>& starts) {
  QueryLists lists{Buffer::Of<uint32_t>(numbers.size()), Buffer::Of<uint32_t>(starts.size() + 1),
                   starts.size() == 1};
  CopyBytes(lists.numbers.data(), numbers.data(), lists.numbers.bytes());
  CopyBytes(lists.starts.data(), starts.data(), starts.size() * sizeof(uint32_t));
  lists.starts.data<uint32_t>()[starts.size()] = numbers.size();
  return lists;
}

}  // namespace strew
