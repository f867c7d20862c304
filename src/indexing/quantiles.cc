#include "indexing/quantiles.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "core/threads.h"
#include "dense/fill.h"
#include "dense/strided.h"
#include "kernels/copy.h"
#include "kernels/keys.h"
#include "kernels/sort.h"

namespace strew {
namespace {

// Roughly the bytes that could be copied in the time that ranking one value takes.
constexpr uint64_t kBytesPerValue = 64;

// The scratch space of one thread, for the longest group.
struct Scratch {
  SortItem* items;
  SortItem* spare;
  uint8_t* keys;
  uint32_t* ranks;
};

class QuantileSearch {
 public:
  QuantileSearch(const Tensor& values, const Groups& groups, const Addressing& addressing,
                 const Tensor& q, const QuantileNeighbours& out);

  void Search(size_t group, size_t column, const Scratch& scratch) const;

 private:
  // The rank of the value below a quantile, and the fraction, among `count` values.
  static uint32_t RankOf(double q, size_t count, double& fraction) {
    const double place = q * static_cast<double>(count - 1);
    const auto rank = static_cast<uint32_t>(place);
    fraction = place - rank;
    return rank;
  }
  KeyRows LoadKeys(size_t group, size_t column, const Scratch& scratch) const;
  size_t ListRanks(size_t count, uint32_t* ranks) const;

  const Groups& groups_;
  const Addressing& addressing_;
  const QuantileNeighbours& out_;
  Tensor columns_;  // The values, one column after another.
  const double* q_;
  size_t q_count_;
  Buffer ascending_;  // The positions of the quantiles, from the least, as the payloads of items.
  uint64_t nan_key_[1 + kReadSlack / sizeof(uint64_t)] = {};
};

QuantileSearch::QuantileSearch(const Tensor& values, const Groups& groups,
                               const Addressing& addressing, const Tensor& q,
                               const QuantileNeighbours& out)
    : groups_(groups),
      addressing_(addressing),
      out_(out),
      columns_(SwapAxes(values, 1, addressing.picks, addressing.width, 1)),
      q_(q.data<double>()),
      q_count_(q.size()),
      ascending_(Buffer::Of<SortItem>(uint64_t{2} * q_count_)) {
  const Buffer keys = Buffer::Of<uint64_t>(q_count_);
  MakeKeys(q_, DType::kFloat64, q_count_, false, keys.data());
  auto* const items = ascending_.data<SortItem>();
  SortRows({keys.data<uint32_t>(), q_count_, 2, true}, items, items + q_count_, false);
  const Tensor nan =
      Filled(values.dtype, {}, ElementOf(std::numeric_limits<double>::quiet_NaN(), values.dtype));
  MakeKeys(nan.data(), nan.dtype, 1, false, nan_key_);
}

KeyRows QuantileSearch::LoadKeys(size_t group, size_t column, const Scratch& scratch) const {
  const uint32_t* const start = groups_.starts.data<uint32_t>() + group;
  const size_t count = start[1] - start[0];
  const size_t size = SizeOf(columns_.dtype);
  const uint8_t* values = columns_.data() + column * addressing_.picks * size;
  if (groups_.order) {
    auto* const picked = reinterpret_cast<uint8_t*>(scratch.spare);
    PickRows({picked, values, groups_.order.data<uint32_t>() + *start, count, size});
    values = picked;
  } else {
    values += *start * size;
  }
  MakeKeys(values, columns_.dtype, count, false, scratch.keys);
  return {reinterpret_cast<const uint32_t*>(scratch.keys), count, size == 8 ? 2U : 1U, size == 8};
}

// Lists the ranks that the quantiles need, in ascending order, and returns how many there are. The
// last rank is always among them, since that is where a NaN would be.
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
  list(static_cast<uint32_t>(count - 1));
  return listed;
}

void QuantileSearch::Search(size_t group, size_t column, const Scratch& scratch) const {
  const KeyRows keys = LoadKeys(group, column, scratch);
  SortRanks(keys, {scratch.ranks, ListRanks(keys.count, scratch.ranks)}, scratch.items,
            scratch.spare);
  const auto last = static_cast<uint32_t>(keys.count - 1);
  const bool has_nan =
      IsFloat(columns_.dtype) && std::memcmp(keys.words + scratch.items[last].payload * keys.width,
                                             nan_key_, keys.width * sizeof(uint32_t)) == 0;
  const size_t width = addressing_.width;
  const auto position_of = [&](uint32_t rank) {
    const uint32_t place = groups_.starts.data<uint32_t>()[group] +
                           scratch.items[has_nan ? last : std::min(rank, last)].payload;
    const uint32_t pick = groups_.order ? groups_.order.data<uint32_t>()[place] : place;
    return static_cast<uint32_t>(pick * width + column);
  };
  const size_t first = (groups_.rows.data<uint32_t>()[group] * width + column) * q_count_;
  for (size_t i = 0; i < q_count_; ++i) {
    const uint32_t rank = RankOf(q_[i], keys.count, out_.fractions.data<double>()[first + i]);
    out_.below.data<uint32_t>()[first + i] = position_of(rank);
    out_.above.data<uint32_t>()[first + i] = position_of(rank + 1);
  }
}

}  // namespace

QuantileNeighbours FindQuantiles(const Tensor& values, const Rows& rows,
                                 const Addressing& addressing, const Tensor& q,
                                 const Shape& shape) {
  const QuantileNeighbours out{Filled(DType::kInt32, shape, kSkipped),
                               Filled(DType::kInt32, shape, kSkipped),
                               Filled(DType::kFloat64, shape, 0)};
  if (shape.Count() == 0 || rows.count == 0) return out;
  const Groups groups = GroupsOf(rows, addressing.rows);
  if (groups.count == 0) return out;
  const QuantileSearch search(values, groups, addressing, q, out);

  const uint32_t* const starts = groups.starts.data<uint32_t>();
  const uint64_t picks = starts[groups.count];
  size_t longest = 0;
  for (size_t group = 0; group < groups.count; ++group)
    longest = std::max<size_t>(longest, starts[group + 1] - starts[group]);
  // More threads than there are groups of the longest kind would only hold more scratch space.
  const uint64_t work = picks * addressing.width * kBytesPerValue;
  const auto tasks = static_cast<size_t>(
      IsWorthSplitting(work) ? std::min<uint64_t>(ThreadCount(), picks / longest) : 1);
  // Each array is padded, so that no kernel reads what another thread writes.
  const uint64_t room = longest + uint64_t{kReadSlack};
  const uint64_t items_each = 3 * room + q.size() + 1;
  const Buffer space = Buffer::Of<SortItem>(tasks * items_each);
  const auto group_at = [&](uint64_t task) {
    return static_cast<size_t>(
        std::lower_bound(starts, starts + groups.count, picks * task / tasks) - starts);
  };
  ParallelFor(tasks, work, [&](size_t task, size_t /*end*/) {
    SortItem* const own = space.data<SortItem>() + task * items_each;
    const Scratch scratch{own, own + room, reinterpret_cast<uint8_t*>(own + 2 * room),
                          reinterpret_cast<uint32_t*>(own + 3 * room)};
    for (size_t column = 0; column < addressing.width; ++column) {
      for (size_t group = group_at(task), end = group_at(task + 1); group < end; ++group)
        search.Search(group, column, scratch);
    }
  });
  return out;
}

}  // namespace strew
