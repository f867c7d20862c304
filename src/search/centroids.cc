#include "search/centroids.h"

#include <algorithm>
#include <cfloat>

#include "core/threads.h"
#include "dense/reduce.h"
#include "kernels/centroids.h"
#include "kernels/copy.h"
#include "kernels/normalize.h"
#include "search/ranking.h"

namespace strew {
namespace {

size_t PanelsFor(size_t centroids) {
  return (centroids + CentroidPanel::kCentroids - 1) / CentroidPanel::kCentroids;
}

RowFilter EveryRow(size_t rows) {
  RowFilter filter;
  filter.rows = rows;
  return filter;
}

}  // namespace

Centroids::Centroids(const Tensor& values, Metric metric)
    : values_(values),
      metric_(metric),
      count_(values.shape.Count(0, 1)),
      width_(values.shape.Count(1)) {
  if (count_ == 1) return;
  const Shape row{1, values.shape[1]};
  centre_ = ReduceWalk(values, ReductionWalk(values.shape, row), Reduce::kMean, values.dtype, row)
                .storage;
  panels_ = Buffer::Allocate(uint64_t{PanelsFor(count_)} * PanelBytes(width_));
  PackCentroids(values.data<float>(), count_, width_, centre_.data<float>(),
                Buffer::Of<int16_t>(RoundedWidth(width_)).data<int16_t>(), panels_.data());
}

Tensor Centroids::Copy(const float* vectors, size_t count) const {
  Tensor copy = Tensor::Allocate(DType::kFloat32, {static_cast<int64_t>(count), values_.shape[1]});
  CopyBytes(copy.data(), vectors, copy.bytes());
  return copy;
}

void Centroids::Assign(const float* vectors, size_t count, uint32_t* lists) const {
  if (count_ == 1) return FillElements(lists, 0, sizeof(uint32_t), count);
  Tensor rows = Copy(vectors, count);
  auto* const values = rows.data<float>();
  if (metric_ == Metric::kCosine) NormalizeRows(values, vectors, count, width_, DBL_MIN);

  const size_t blocks = (count + kRowsPerAssignment - 1) / kRowsPerAssignment;
  const size_t block_values = kRowsPerAssignment * RoundedWidth(width_);
  const Buffer rounded = Buffer::Of<int16_t>(uint64_t{blocks} * block_values);
  const Assignment job{panels_.data(), PanelsFor(count_), centre_.data<float>(), width_};
  ParallelFor(blocks, uint64_t{count_} * block_values, [&](size_t block, size_t end) {
    for (; block < end; ++block) {
      const size_t first = block * kRowsPerAssignment;
      AssignRows(job, values + first * width_, std::min(kRowsPerAssignment, count - first),
                 rounded.data<int16_t>() + block * block_values, lists + first);
    }
  });

  // The rows that the kernel left in doubt move to the front, for an exact search.
  size_t doubts = 0;
  for (size_t at = 0; at < count; ++at) {
    if (lists[at] != kSkipped) continue;
    if (doubts < at)
      CopyBytes(values + doubts * width_, values + at * width_, width_ * sizeof(float));
    ++doubts;
  }
  rows.shape[0] = static_cast<int64_t>(doubts);
  const Buffer nearest = RankRows(values_, nullptr, rows, EveryRow(count_), Metric::kL2, 1).rows;
  for (size_t at = 0, next = 0; next < doubts; ++at) {
    if (lists[at] == kSkipped) lists[at] = nearest.data<uint32_t>()[next++];
  }
}

Buffer Centroids::Rank(const Tensor& queries, size_t depth) const {
  return RankRows(values_, nullptr, queries, EveryRow(count_), metric_, depth).rows;
}

void Centroids::Choose(const float* query, const uint32_t* ranked, const Probing& probing,
                       Array<uint32_t>& lists) const {
  if (*ranked == kSkipped) return;  // The query is NaN.
  const size_t probes = probing.probes;
  size_t unfiltered = 0;
  for (size_t at = 0; at < probes; ++at) unfiltered += probing.sizes[ranked[at]];
  // Looking at about as many rows as without the filter keeps the recall about the same.
  const size_t wanted = std::max(probing.k, unfiltered - unfiltered / 8);
  Buffer deeper;
  for (size_t at = 0, depth = probes, found = 0; at < probes || found < wanted; ++at) {
    if (at == count_) return;
    if (at == depth) {
      depth = std::min(4 * depth, count_);
      deeper = Rank(Copy(query, 1), depth);
      ranked = deeper.data<uint32_t>();
    }
    const uint32_t list = ranked[at];
    if (probing.passing[list] > 0) lists.push_back(list);
    found += probing.passing[list];
  }
}

}  // namespace strew
