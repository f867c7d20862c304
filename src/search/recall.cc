#include "search/recall.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "dense/fill.h"

namespace strew {
namespace {

// The recall of new queries should not fall further than this below the figure that is reported.
constexpr double kTolerance = 0.02;
constexpr double kStandardErrors = 3;

// Passes the rows in the slots from `begin` up to `end`, but for those that hold the same vector as
// the slot `original`, which may be kSkipped.
RowFilter RowsBetween(const ListStore& store, size_t begin, size_t end, uint32_t original) {
  Array<uint32_t> runs;
  for (size_t slot = begin; slot <= end; ++slot) {
    const bool passes = slot < end && store.ListAt(slot) != kSkipped &&
                        (original == kSkipped || !store.HaveSameVector(slot, original));
    const bool is_in_run = runs.size() % 2 != 0;
    if (passes != is_in_run) runs.push_back(slot);
  }
  return {store.slot_count(), ToQueryLists(runs, {0}), {}, {}};
}

}  // namespace

TrueNeighbours::TrueNeighbours(const RowCodec& codec, const ListStore& store, const double* ids,
                               size_t count)
    : ids_(ids), best_(count * kCount) {
  const size_t width = codec.width();
  const Tensor rows = Filled(DType::kFloat32, {static_cast<int64_t>(count * width)},
                             ElementOf(NAN, DType::kFloat32));
  for (size_t at = 0; at < count; ++at) {
    if (const uint32_t slot = store.Find(ids[at]); slot != kSkipped)
      codec.Decode(store, slot, rows.data<float>() + at * width);
  }
  queries_ = codec.Queries(rows.data<float>(), count);
}

void TrueNeighbours::Scan(const RowCodec& codec, const ListStore& store, size_t begin, size_t end) {
  const Ranking all = codec.Scan(store, queries_, RowsBetween(store, begin, end, kSkipped), kDepth);
  for (size_t query = 0; query < queries_.shape.Count(0, 1); ++query) {
    const uint32_t own = store.Find(ids_[query]);
    const auto is_copy = [&](uint32_t slot) {
      return slot != kSkipped && slot != own && store.HaveSameVector(slot, own);
    };
    const std::span found(all.rows.data<uint32_t>() + query * kDepth, kDepth);
    if (own == kSkipped || std::ranges::none_of(found, is_copy)) {
      Keep(query, codec, store, all, query * kDepth);
      continue;
    }
    // Its copies may have crowded out its neighbours, so it is searched again without them.
    const Tensor alone = codec.Queries(queries_.data<float>() + query * codec.width(), 1);
    const RowFilter others = RowsBetween(store, begin, end, own);
    Keep(query, codec, store, codec.Scan(store, alone, others, kDepth), 0);
  }
}

void TrueNeighbours::Keep(size_t query, const RowCodec& codec, const ListStore& store,
                          const Ranking& ranking, size_t first) {
  for (size_t at = first; at < first + kDepth; ++at) {
    const uint32_t slot = ranking.rows.data<uint32_t>()[at];
    if (slot == kSkipped || store.IdAt(slot) == ids_[query]) continue;
    const float value = ranking.values.data<float>()[at];
    Neighbour next{store.IdAt(slot), codec.metric() == Metric::kL2 ? -value : value};
    for (size_t place = query * kCount; place < (query + 1) * kCount; ++place) {
      // A row that has moved since an earlier scan may be met twice.
      if (best_[place].id == next.id) break;
      if (best_[place].id < 0 || next.score > best_[place].score) std::swap(next, best_[place]);
    }
  }
}

void RecallTally::Add(const TrueNeighbours& neighbours, const ListStore& store,
                      const Centroids& centroids) {
  const size_t lists = centroids.count();
  const Buffer ranked = centroids.Rank(neighbours.queries(), lists);
  Array<uint32_t> in_list(lists, 0);
  for (size_t query = 0; query < neighbours.queries().shape.Count(0, 1); ++query) {
    double total = 0;
    for (size_t place = 0; place < TrueNeighbours::kCount; ++place) {
      const uint32_t slot = store.Find(neighbours.Of(query)[place].id);
      if (slot == kSkipped || store.TagAt(slot) >= lists) continue;
      ++in_list[store.TagAt(slot)];
      ++total;
    }
    if (total == 0) continue;
    ++queries_;
    const uint32_t* const order = ranked.data<uint32_t>() + query * lists;
    double found = 0;
    for (size_t probe = 0; found < total; ++probe) {
      const double before = found / total;
      found += std::exchange(in_list[order[probe]], 0);
      const double after = found / total;
      gains_[probe] += after - before;
      square_gains_[probe] += after * after - before * before;
    }
  }
}

Calibration RecallTally::ProbesFor(double recall) const {
  double sum = 0;
  double squares = 0;
  // No sample can vouch for a recall of 1.
  for (size_t probes = 1; probes < gains_.size() && recall < 1 && queries_ > 0; ++probes) {
    sum += gains_[probes - 1];
    squares += square_gains_[probes - 1];
    const double mean = std::min(sum / queries_, 1.0);
    // The 1 stands for a query that finds nothing, which a small sample may have missed.
    const double error = std::sqrt(squares - sum * mean + 1) / queries_;
    // A mean that is too uncertain to hold within the tolerance is lowered until it does.
    const double claimed = mean - std::max(0.0, kStandardErrors * error - kTolerance);
    if (claimed >= recall) return {probes, claimed};
  }
  return {gains_.size(), 1};
}

}  // namespace strew
