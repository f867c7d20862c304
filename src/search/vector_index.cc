#include "search/vector_index.h"

#include <algorithm>
#include <utility>

#include "dense/fill.h"
#include "kernels/copy.h"

namespace strew {

VectorIndex::VectorIndex(size_t width, Metric metric, int bits)
    : codec_(width, metric, bits),
      centroids_(Filled(DType::kFloat32, {1, static_cast<int64_t>(width)}, 0), metric),
      store_(codec_.layout(), 1) {}

size_t VectorIndex::Admit(const float* vectors, size_t count, uint32_t* lists) const {
  for (size_t at = 0; at < count; ++at) {
    if (!codec_.Fits(vectors + at * codec_.width())) return at;
  }
  centroids_.Assign(vectors, count, lists);
  return count;
}

void VectorIndex::Reserve(std::span<const double> ids) {
  size_t absent = 0;
  for (const double id : ids) absent += store_.Find(id) == kSkipped ? 1 : 0;
  store_.Reserve(absent);
}

void VectorIndex::Put(const double* ids, const float* vectors, const uint32_t* lists,
                      size_t count) noexcept {
  for (size_t at = 0; at < count; ++at) {
    if (const uint32_t slot = store_.Find(ids[at]); slot != kSkipped) store_.Erase(slot);
    codec_.Encode(vectors + at * codec_.width(), store_, store_.Append(ids[at], lists[at]));
  }
}

size_t VectorIndex::Remove(std::span<const double> ids) noexcept {
  const size_t before = store_.size();
  for (const double id : ids) {
    if (const uint32_t slot = store_.Find(id); slot != kSkipped) store_.Erase(slot);
  }
  if (store_.size() < before) store_.Shrink();
  return before - store_.size();
}

void VectorIndex::Regroup(Centroids centroids) {
  store_.RegroupByTags(centroids.count());
  centroids_ = std::move(centroids);
}

QueryLists VectorIndex::SlotsOf(const IdFilter& filter, size_t queries) const {
  if (filter.ids == nullptr) return {};
  const Tensor slots = Tensor::Allocate(DType::kInt32, filter.ids->shape);
  const auto* const ids = filter.ids->data<double>();
  for (size_t at = 0, count = slots.size(); at < count; ++at)
    slots.data<uint32_t>()[at] = store_.Find(ids[at]);
  return ListRows(slots, filter.offsets, "ids", queries, store_.slot_count(), Bounds::kSkip);
}

void VectorIndex::CountPassing(const RowFilter& filter, size_t query, uint32_t* passing) const {
  const size_t lists = store_.list_count();
  if (filter.among) {
    FillElements(passing, 0, sizeof(uint32_t), lists);
    for (const uint32_t slot : filter.among.Of(query))
      passing[store_.ListAt(slot)] += filter.Allows(query, slot) ? 1 : 0;
    return;
  }
  CopyBytes(passing, store_.list_sizes(), lists * sizeof(uint32_t));
  if (!filter.exclude) return;
  for (const uint32_t slot : filter.exclude.Of(query)) --passing[store_.ListAt(slot)];
}

QueryLists VectorIndex::RunsToScan(const Tensor& queries, const RowFilter& filter, size_t probes,
                                   size_t k) const {
  const size_t count = queries.shape.Count(0, 1);
  const size_t list_count = store_.list_count();
  Array<uint32_t> runs;
  Array<uint32_t> starts;
  // If `among` has no more rows than the probes would, all of them are scanned.
  const uint64_t probed_rows = uint64_t{store_.size()} * probes / list_count;
  bool has_few_rows = static_cast<bool>(filter.among);
  for (size_t query = 0; has_few_rows && query < count; ++query)
    has_few_rows = filter.among.Of(query).size() <= probed_rows;
  if (has_few_rows) return {};
  if (probes == list_count) {
    for (uint32_t list = 0; list < list_count; ++list) store_.AppendRuns(list, runs);
    return ToQueryLists(runs, {0});
  }

  const Buffer ranked = centroids_.Rank(queries, probes);
  const Buffer passing = Buffer::Of<uint32_t>(list_count);
  const bool varies = !filter.among.is_shared || !filter.exclude.is_shared;
  Array<uint32_t> lists;
  for (size_t query = 0; query < count; ++query) {
    if (query == 0 || varies) CountPassing(filter, query, passing.data<uint32_t>());
    lists.clear();
    centroids_.Choose(queries.data<float>() + query * codec_.width(),
                      ranked.data<uint32_t>() + query * probes,
                      {probes, k, store_.list_sizes(), passing.data<uint32_t>()}, lists);
    starts.push_back(runs.size());
    for (const uint32_t list : lists) store_.AppendRuns(list, runs);
  }
  return ToQueryLists(runs, starts);
}

void VectorIndex::Search(const IndexQuery& query, double* ids, float* values) const {
  const Tensor queries = codec_.Queries(query.vectors, query.count);
  RowFilter filter{.rows = store_.slot_count(),
                   .runs = {},
                   .among = SlotsOf(query.among, query.count),
                   .exclude = SlotsOf(query.exclude, query.count)};
  filter.runs = RunsToScan(queries, filter, std::min(query.probes, store_.list_count()), query.k);
  const Ranking ranking = codec_.Scan(store_, queries, filter, query.k);
  for (size_t at = 0; at < query.count * query.k; ++at) {
    const uint32_t slot = ranking.rows.data<uint32_t>()[at];
    const float value = ranking.values.data<float>()[at];
    ids[at] = slot == kSkipped ? -1 : store_.IdAt(slot);
    // Rounding can take a cosine just past 1.
    values[at] = codec_.metric() == Metric::kCosine ? std::clamp(value, -1.0F, 1.0F) : value;
  }
}

}  // namespace strew
