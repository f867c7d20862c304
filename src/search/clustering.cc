#include "search/clustering.h"

#include <algorithm>
#include <bit>

#include "core/threads.h"
#include "dense/fill.h"

namespace strew {
namespace {

constexpr size_t kRounds = 12;
// The last rounds only let the centroids settle.
constexpr size_t kBalancedRounds = 8;
constexpr double kRoundMemory = 0.5;
// A round's sample has this many rows for each list, or half as many in the first rounds.
constexpr double kSampleForEachList = 32;

constexpr size_t kMostHeldOut = 1000;
constexpr size_t kQueriesPerSweep = 64;
// The tag of a row that k-means must not see.
constexpr uint32_t kHeldOut = kSkipped - 1;

// The limits of one step, in multiplications for each thread, in decoded values and in slots.
constexpr uint64_t kWorkPerStep = uint64_t{1} << 27;
constexpr size_t kValuesPerStep = size_t{1} << 18;
constexpr size_t kSlotsPerStep = size_t{1} << 16;

// A random number from 0 up to 1, which depends only on the arguments.
double Draw(uint64_t seed, size_t stream, double id) {
  const uint64_t bits = Scramble(Scramble(seed * 64 + stream + 1) ^ std::bit_cast<uint64_t>(id));
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

}  // namespace

Clustering::Clustering(VectorIndex& index, size_t lists, uint64_t seed)
    : index_(index),
      seed_(seed),
      rows_(index.store().size()),
      lists_(lists),
      k_means_(DrawRows(lists), index.codec().metric()),
      tally_(lists) {
  ListStore& store = index.store();
  const Array<uint32_t> hidden = HoldOutCopies();
  store.AddTags();
  for (const uint32_t slot : hidden) store.TagAt(slot) = kHeldOut;
}

Clustering::~Clustering() { index_.store().DropTags(); }

Tensor Clustering::DrawRows(size_t lists) {
  const ListStore& store = index_.store();
  const size_t width = index_.codec().width();
  Tensor seeds =
      Filled(DType::kFloat32, {static_cast<int64_t>(lists), static_cast<int64_t>(width)}, 0);
  if (lists == 1) return seeds;
  // Selection sampling: a row's chance is the places that are left, over the rows that are left.
  size_t queries = std::min({kMostHeldOut, rows_ / 2, rows_ - lists});
  for (size_t slot = 0, left = rows_; left > 0; ++slot) {
    if (store.ListAt(slot) == kSkipped) continue;
    const double id = store.IdAt(slot);
    const auto place = static_cast<size_t>(Draw(seed_, kRounds, id) * static_cast<double>(left--));
    if (place < lists) {
      index_.codec().Decode(store, slot, seeds.data<float>() + --lists * width);
    } else if (place < lists + queries) {
      held_out_.push_back(id);
      --queries;
    }
  }
  return seeds;
}

// A centroid moves towards each vector that it is trained on, so a query whose copy k-means saw
// would find more of its neighbours than a new query does.
Array<uint32_t> Clustering::HoldOutCopies() {
  const ListStore& store = index_.store();
  if (held_out_.size() == 0) return {};
  // A repeated query is dropped, since it would make the sample seem surer than it is.
  Array<double> ids;
  Array<double> hashes(held_out_.size(), 0);
  IdTable queries(held_out_.size());
  for (const double id : held_out_) {
    const double hash = store.HashOfVector(store.Find(id));
    if (queries.Find(hashes.data(), hash) != kSkipped) continue;
    hashes[ids.size()] = hash;
    queries.Set(hashes.data(), ids.size());
    ids.push_back(id);
  }
  Array<uint32_t> copies;
  for (uint32_t slot = 0; slot < store.slot_count(); ++slot) {
    if (store.ListAt(slot) == kSkipped) continue;
    if (queries.Find(hashes.data(), store.HashOfVector(slot)) != kSkipped) copies.push_back(slot);
  }

  // Queries are given up at random, until k-means is left about half of the rows.
  const double share = 0.5 * static_cast<double>(rows_) / static_cast<double>(copies.size());
  const auto is_kept = [&](double hash) { return Draw(seed_, kRounds + 1, hash) < share; };
  held_out_.clear();
  for (size_t query = 0; query < ids.size(); ++query) {
    if (is_kept(hashes[query])) held_out_.push_back(ids[query]);
  }
  Array<uint32_t> hidden;
  for (const uint32_t slot : copies) {
    if (is_kept(store.HashOfVector(slot))) hidden.push_back(slot);
  }
  return hidden;
}

double Clustering::SampleShare(size_t round) const {
  const double rows = kSampleForEachList * static_cast<double>(lists_);
  return std::min(1.0, (round < kRounds / 2 ? rows / 2 : rows) / static_cast<double>(rows_ + 1));
}

double Clustering::WorkOf(size_t sweep) const {
  if (sweep > kRounds) return kQueriesPerSweep;
  return static_cast<double>(lists_) * (sweep < kRounds ? SampleShare(sweep) : 1);
}

void Clustering::TrainOrTag() {
  const ListStore& store = index_.store();
  const size_t width = index_.codec().width();
  const bool trains = sweep_ < kRounds;
  const double share = SampleShare(sweep_);
  const size_t most =
      1 + std::min<uint64_t>(kWorkPerStep * ThreadCount() / lists_, kValuesPerStep) / width;
  const Buffer vectors = Buffer::Of<float>(uint64_t{most} * width);
  Array<uint32_t> slots;
  const size_t end = std::min(slot_ + kSlotsPerStep, store.slot_count());
  for (; slot_ < end && slots.size() < most; ++slot_) {
    if (store.ListAt(slot_) == kSkipped) continue;
    const uint32_t tag = store.TagAt(slot_);
    if (trains ? tag == kHeldOut || Draw(seed_, sweep_, store.IdAt(slot_)) >= share : tag < lists_)
      continue;
    index_.codec().Decode(store, slot_, vectors.data<float>() + slots.size() * width);
    slots.push_back(slot_);
  }
  if (trains) return k_means_.Take(vectors.data<float>(), slots.size());
  Array<uint32_t> lists(slots.size(), 0);
  k_means_.centroids().Assign(vectors.data<float>(), slots.size(), lists.data());
  for (size_t at = 0; at < slots.size(); ++at) store.TagAt(slots[at]) = lists[at];
}

void Clustering::Measure() {
  const RowCodec& codec = index_.codec();
  const ListStore& store = index_.store();
  if (slot_ == 0) {
    const size_t first = (sweep_ - kRounds - 1) * kQueriesPerSweep;
    neighbours_ = Shared<TrueNeighbours>::Make(
        codec, store, &held_out_[first], std::min(kQueriesPerSweep, held_out_.size() - first));
  }
  // The range does not depend on the threads, since it decides which of two equal rows is kept.
  const size_t slots =
      std::min<uint64_t>(2 * kWorkPerStep / kQueriesPerSweep / codec.width(), kSlotsPerStep);
  neighbours_->Scan(codec, store, slot_, slot_ + slots);
  slot_ += slots;
}

double Clustering::Step() {
  const size_t sweeps = kRounds + 1 + (held_out_.size() + kQueriesPerSweep - 1) / kQueriesPerSweep;
  if (lists_ == 1 || sweep_ == sweeps) return 1;
  const ListStore& store = index_.store();
  if (sweep_ == kRounds && !is_chained_) {
    is_chained_ = k_means_.ExtendChain(1 + kWorkPerStep / 8 / lists_ / index_.codec().width());
    return progress_;
  }
  sweep_ <= kRounds ? TrainOrTag() : Measure();
  if (slot_ >= store.slot_count()) {
    if (sweep_ < kRounds) k_means_.EndRound(sweep_ < kBalancedRounds, kRoundMemory);
    if (sweep_ > kRounds) tally_.Add(*neighbours_, store, k_means_.centroids());
    ++sweep_;
    slot_ = 0;
  }
  double done =
      WorkOf(sweep_) * static_cast<double>(slot_) / static_cast<double>(store.slot_count() + 1);
  double all = 0;
  for (size_t sweep = 0; sweep < sweeps; ++sweep) {
    all += WorkOf(sweep);
    if (sweep < sweep_) done += WorkOf(sweep);
  }
  // Rows that are added meanwhile must not make it go back.
  return progress_ = sweep_ == sweeps ? 1 : std::max(progress_, done / all);
}

Calibration Clustering::Finish(double recall) {
  sweep_ = kRounds;
  for (slot_ = 0; slot_ < index_.store().slot_count();) TrainOrTag();
  index_.Regroup(k_means_.centroids());
  return tally_.ProbesFor(recall);
}

}  // namespace strew
