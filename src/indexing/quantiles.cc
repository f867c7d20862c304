#include "indexing/quantiles.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/threads.h"
#include "dense/fill.h"
#include "dense/map.h"
#include "dense/strided.h"
#include "kernels/cells.h"
#include "kernels/keys.h"
#include "kernels/masks.h"
#include "kernels/sort.h"

namespace strew {
namespace {

// Roughly the bytes that could be copied in the time that ranking one value takes.
constexpr uint64_t kBytesPerValue = 32;

// The rank of the value below a quantile, and the fraction, among `count` values.
uint32_t RankOf(double q, size_t count, double& fraction) {
  const double place = q * static_cast<double>(count - 1);
  const auto rank = static_cast<uint32_t>(place);
  fraction = place - rank;
  return rank;
}

// The key of one element.
uint64_t KeyOf(const uint8_t* element, DType dtype) {
  uint64_t keys[1 + kReadSlack / sizeof(uint64_t)] = {};
  MakeKeys(element, dtype, 1, false, keys);
  return KeyType(dtype) == DType::kUint64 ? keys[0] : static_cast<uint32_t>(keys[0]);
}

// A counting sort deals one column's values into a bucket for each segment, and then each bucket
// is searched. Skipped picks go to spare buckets after those.
class QuantileSearch {
 public:
  QuantileSearch(const Tensor& values, RowStream& ids, const Tensor& q,
                 const QuantileNeighbours& out);

  void SearchColumn(size_t column);

 private:
  const uint8_t* ValueAt(size_t column, size_t pick) const {
    return columns_.data() + (column * picks_ + pick) * SizeOf(columns_.dtype);
  }
  KeyRows KeysFrom(size_t first, size_t count) const {
    return {keys_.data<uint32_t>() + (is_wide_ ? 2 * first : 0), count, is_wide_ ? 2U : 1U,
            is_wide_};
  }
  void CountBuckets(RowStream& ids);
  void Deal(size_t column);
  size_t ListRanks(size_t count, uint32_t* ranks) const;
  void Search(size_t segment, size_t column, SortItem* spare, uint32_t* ranks) const;

  const QuantileNeighbours& out_;
  size_t picks_;
  size_t segments_;
  size_t width_;
  Tensor columns_;  // The values, one column after another.
  bool is_wide_;
  uint64_t nan_key_ = 0;
  const double* q_;
  size_t q_count_;
  Buffer ascending_;  // The positions of the quantiles, from the least, as the payloads of items.
  Buffer buckets_;    // That of each pick.
  Tensor starts_;     // Where each bucket starts among the items, and where the last one ends.
  size_t longest_ = 0;
  Buffer items_;
  Buffer keys_;  // A block of them. Wide keys are all kept, since their low words break ties.
};

QuantileSearch::QuantileSearch(const Tensor& values, RowStream& ids, const Tensor& q,
                               const QuantileNeighbours& out)
    : out_(out),
      picks_(ids.addressing().picks),
      segments_(ids.addressing().rows),
      width_(ids.addressing().width),
      columns_(SwapAxes(values, 1, picks_, width_, 1)),
      is_wide_(KeyType(values.dtype) == DType::kUint64),
      q_(q.data<double>()),
      q_count_(q.size()),
      ascending_(Buffer::Of<SortItem>(uint64_t{2} * q_count_)),
      buckets_(Buffer::Of<uint32_t>(uint64_t{picks_} + 3)),
      starts_(Filled(DType::kUint32, {static_cast<int64_t>(segments_ + kSpareRows + 1)}, 0)),
      items_(Buffer::Of<SortItem>(picks_)),
      keys_(Buffer::Of<uint64_t>(is_wide_ ? picks_ : std::min(picks_, tuning::kStreamedBlock))) {
  CountBuckets(ids);
  const Buffer q_keys = Buffer::Of<uint64_t>(q_count_);
  MakeKeys(q_, DType::kFloat64, q_count_, false, q_keys.data());
  auto* const items = ascending_.data<SortItem>();
  SortRows({q_keys.data<uint32_t>(), q_count_, 2, true}, items, items + q_count_, false);
  if (IsFloat(values.dtype)) {
    const Element nan = ElementOf(std::numeric_limits<double>::quiet_NaN(), values.dtype);
    nan_key_ = KeyOf(Filled(values.dtype, {}, nan).data(), values.dtype);
  }
}

void QuantileSearch::CountBuckets(RowStream& ids) {
  uint32_t* const counts = starts_.data<uint32_t>() + 1;
  ids.Read(0, picks_, [&](const Rows& block, size_t first) {
    uint32_t* const buckets = buckets_.data<uint32_t>() + first;
    SendSkipsToSpares(block.data, block.count, static_cast<uint32_t>(segments_), buckets);
    CountCells(buckets, block.count, false, segments_, counts);
  });
  ids.Finish();
  longest_ = *std::max_element(counts, counts + segments_);
  std::partial_sum(counts, counts + segments_ + kSpareRows, counts);
}

void QuantileSearch::Deal(size_t column) {
  const Tensor next = Copy(starts_);
  for (size_t first = 0; first < picks_; first += tuning::kStreamedBlock) {
    const size_t count = std::min(tuning::kStreamedBlock, picks_ - first);
    MakeKeys(ValueAt(column, first), columns_.dtype, count, false,
             keys_.data<uint64_t>() + (is_wide_ ? first : 0));
    DealItems(KeysFrom(first, count), buckets_.data<uint32_t>() + first,
              static_cast<uint32_t>(first), next.data<uint32_t>(), items_.data<SortItem>());
  }
}

// Lists the ranks that the quantiles need, in ascending order, and returns how many there are. For
// floats the last rank is among them, since that is where a NaN would be.
size_t QuantileSearch::ListRanks(size_t count, uint32_t* ranks) const {
  size_t listed = 0;
  const auto list = [&](uint32_t rank) {
    if (listed == 0 || rank > ranks[listed - 1]) ranks[listed++] = rank;
  };
  for (size_t i = 0; i < q_count_; ++i) {
    double fraction = 0;
    const uint32_t rank = RankOf(q_[ascending_.data<SortItem>()[i].payload], count, fraction);
    list(rank);
    if (rank + 1 < count) list(rank + 1);
  }
  if (IsFloat(columns_.dtype)) list(static_cast<uint32_t>(count - 1));
  return listed;
}

void QuantileSearch::Search(size_t segment, size_t column, SortItem* spare, uint32_t* ranks) const {
  const uint32_t* const start = starts_.data<uint32_t>() + segment;
  const uint32_t count = start[1] - start[0];
  if (count == 0) return;
  SortItem* const items = items_.data<SortItem>() + *start;
  SortRanks(KeysFrom(0, count), {ranks, ListRanks(count, ranks)}, items, spare);
  const uint32_t last = count - 1;
  const bool has_nan = IsFloat(columns_.dtype) &&
                       KeyOf(ValueAt(column, items[last].payload), columns_.dtype) == nan_key_;
  const auto position_of = [&](uint32_t rank) {
    return static_cast<uint32_t>(items[has_nan ? last : std::min(rank, last)].payload * width_ +
                                 column);
  };
  const size_t first = (segment * width_ + column) * q_count_;
  for (size_t i = 0; i < q_count_; ++i) {
    const uint32_t rank = RankOf(q_[i], count, out_.fractions.data<double>()[first + i]);
    out_.below.data<uint32_t>()[first + i] = position_of(rank);
    out_.above.data<uint32_t>()[first + i] = position_of(rank + 1);
  }
}

void QuantileSearch::SearchColumn(size_t column) {
  if (longest_ == 0) return;
  Deal(column);
  const uint32_t* const starts = starts_.data<uint32_t>();
  const uint64_t kept = starts[segments_];
  // More threads than there are segments of the longest kind would only hold more scratch space.
  const uint64_t work = kept * kBytesPerValue;
  const auto tasks = static_cast<size_t>(
      IsWorthSplitting(work) ? std::min<uint64_t>(ThreadCount(), kept / longest_) : 1);
  // Each task has spare items, and then its list of ranks, two to an item.
  const uint64_t spares = longest_ + uint64_t{kReadSlack};
  const uint64_t items_each = spares + q_count_ + 1;
  const Buffer space = Buffer::Of<SortItem>(tasks * items_each);
  const auto segment_at = [&](uint64_t task) {
    return static_cast<size_t>(std::lower_bound(starts, starts + segments_, kept * task / tasks) -
                               starts);
  };
  ParallelFor(tasks, work, [&](size_t task, size_t /*end*/) {
    SortItem* const own = space.data<SortItem>() + task * items_each;
    for (size_t segment = segment_at(task), end = segment_at(task + 1); segment < end; ++segment)
      Search(segment, column, own, reinterpret_cast<uint32_t*>(own + spares));
  });
}

}  // namespace

QuantileNeighbours FindQuantiles(const Tensor& values, RowStream& ids, const Tensor& q,
                                 const Shape& shape) {
  const QuantileNeighbours out{Filled(DType::kInt32, shape, kSkipped),
                               Filled(DType::kInt32, shape, kSkipped),
                               Filled(DType::kFloat64, shape, 0)};
  const Addressing& addressing = ids.addressing();
  if (shape.Count() == 0 || addressing.picks == 0) {
    // There is nothing to find, but a bad id is still an error.
    ids.Read(0, addressing.picks, [](const Rows& /*block*/, size_t /*first*/) {});
    ids.Finish();
    return out;
  }
  QuantileSearch search(values, ids, q, out);
  for (size_t column = 0; column < addressing.width; ++column) search.SearchColumn(column);
  return out;
}

}  // namespace strew
