// In a gradient, a term whose cotangent is 0 must add nothing. But the scatter kernels just
// multiply a row by its weight, and 0 times infinity is NaN. So this file looks at the weights
// first, which is cheap. Usually they show that no such product can occur, and the ordinary kernels
// run.
#include "indexing/scatter_cotangent.h"

#include <cstring>

#include "dense/cotangent.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "indexing/derived_rows.h"
#include "indexing/edge_block.h"
#include "indexing/scatter_rows.h"

namespace strew {
namespace {

// `rows`, with each pick skipped unless its element of `flags` is `wanted`.
Rows PicksWhere(const Rows& rows, const Tensor& flags, bool wanted) {
  Rows kept = Rows::Allocate(rows.count);
  kept.has_skips = true;
  auto* const out = kept.owned.data<uint32_t>();
  const uint8_t* const flag = flags.data();
  for (size_t i = 0; i < rows.count; ++i)
    out[i] = (flag[i] != 0) == wanted ? rows.data[i] : kSkipped;
  return kept;
}

// Skipping picks gives up their cached grouping. Reading the source instead is cheaper, if the
// picks cover it several times over.
bool IsSourceKnownToBeFinite(const ScatterJob& job) {
  const uint64_t gathered = uint64_t{job.addressing.picks} * job.addressing.width;
  return job.coded == nullptr && job.source.size() <= gathered / 2 && IsFinite(job.source);
}

// Gives the ordinary kernels only the picks whose element of `is_safe` is true. If the weights are
// the cotangent, the other picks have a weight of 0, and are dropped. If the rows are, the other
// picks have a weight that is not finite, and are added afterwards by a slower, careful product.
void ScatterAround(ScatterJob job, const Tensor& is_safe, Cotangent cotangent,
                   const Tensor& target) {
  // A head that has a weight of its own becomes a row, so that it can be skipped by itself.
  const size_t heads = is_safe.size() / job.addressing.picks;
  const Addressing addressing = SplitByHeads(job.addressing, heads);
  const Rows from = heads > 1 ? SplitByHeads(*job.from, heads) : *job.from;
  const Rows to = heads > 1 ? SplitByHeads(*job.to, heads) : *job.to;
  const Rows safe = PicksWhere(to, is_safe, true);
  ScatterRows({.source = job.source,
               .addressing = addressing,
               .to = &safe,
               .from = &from,
               .weights = job.weights,
               .start = job.start,
               .fill = job.fill,
               .terms = job.terms,
               .coded = heads > 1 ? nullptr : job.coded},
              target);
  if (cotangent == Cotangent::kSecond) return;
  const Rows unsafe = SkipEitherEnd(from, PicksWhere(to, is_safe, false));
  for (EdgeBlock block(to.count, addressing.width); block.Next();) {
    const Tensor rows = block.Pick(job.source, from, ComputeType(target.dtype));
    block.Put(Combined(Binary::kGradMul, rows, block.ColumnOf(*job.weights)), unsafe, Reduce::kSum,
              target);
  }
}

}  // namespace

void ScatterWeightedRows(const ScatterJob& job, Cotangent cotangent, const Tensor& target) {
  const bool is_weighted_sum =
      job.weights != nullptr && job.reduce == Reduce::kSum && IsFloat(target.dtype);
  if (cotangent == Cotangent::kNone || !is_weighted_sum || target.size() == 0)
    return ScatterRows(job, target);
  if (cotangent == Cotangent::kFirst) {
    if (IsFinite(*job.weights) || !IsFloat(job.source.dtype)) return ScatterRows(job, target);
    return ScatterAround(job, FiniteMask(*job.weights), cotangent, target);
  }
  const Tensor flows = Cast(*job.weights, DType::kBool);
  if (flows.size() == 0 || std::memchr(flows.data(), 0, flows.size()) == nullptr ||
      IsSourceKnownToBeFinite(job))
    return ScatterRows(job, target);
  ScatterAround(job, flows, cotangent, target);
}

}  // namespace strew
