#include "indexing/edge_block.h"

#include <algorithm>
#include <cstring>

#include "dense/elementwise.h"
#include "dense/map.h"
#include "dense/reduce.h"
#include "indexing/gather_rows.h"
#include "indexing/scatter_rows.h"

namespace strew {
namespace {

constexpr size_t kBlockElements = 8192;

}  // namespace

EdgeBlock::EdgeBlock(const Addressing& sources, const Tensor& from, const Addressing& targets,
                     const Tensor& to, Bounds bounds, DType dtype)
    : sources_(sources),
      targets_(targets),
      dtype_(dtype),
      from_(ResolveRows(from, "from", sources, bounds)) {
  to_ = SkipEitherEnd(from_, ResolveRows(to, "to", targets, bounds));
  from_ = SkipEitherEnd(to_, from_);
}

bool EdgeBlock::Next() {
  first_ += count_;
  const size_t most = kBlockElements / std::max<size_t>(targets_.width, 1) + 1;
  count_ = std::min(most, to_.count - first_);
  if (count_ == 0) first_ = 0;
  return count_ > 0;
}

Tensor EdgeBlock::Weighted(const Tensor& values, const Tensor& weights) const {
  if (!weights.storage) return values;
  const Tensor column = Tensor::Allocate(dtype_, {static_cast<int64_t>(count_), 1});
  std::memcpy(column.data(), weights.data() + first_ * SizeOf(dtype_), column.bytes());
  return Combined(Binary::kMul, values, column);
}

void EdgeBlock::StoreDots(const Tensor& a, const Tensor& b, const Tensor& dots) const {
  const Tensor sums =
      ReduceSplit(Combined(Binary::kMul, a, b), {count_, targets_.width, 1}, Reduce::kSum);
  const size_t size = SizeOf(dtype_);
  // A skipped edge gets 0 even if its weight is NaN.
  for (size_t edge = 0; to_.has_skips && edge < count_; ++edge) {
    if (to_.data[first_ + edge] == kSkipped) std::memset(sums.data() + edge * size, 0, size);
  }
  std::memcpy(dots.data() + first_ * size, sums.data(), count_ * size);
}

Rows EdgeBlock::Part(const Rows& all, Addressing& addressing) const {
  addressing.picks = count_;
  Rows part;
  part.data = all.data + first_;
  part.count = count_;
  part.has_skips = all.has_skips;
  return part;
}

Tensor EdgeBlock::Pick(const Tensor& table, const Rows& rows, Addressing addressing) const {
  const Tensor picked = Tensor::Allocate(
      table.dtype, {static_cast<int64_t>(count_), static_cast<int64_t>(addressing.width)});
  GatherRows(table, Part(rows, addressing), addressing, picked);
  return Cast(picked, dtype_);
}

void EdgeBlock::Put(const Tensor& values, const Rows& rows, Addressing addressing, Reduce reduce,
                    const Tensor& table) const {
  const Rows part = Part(rows, addressing);
  ScatterRows({.source = values,
               .addressing = addressing,
               .to = &part,
               .reduce = reduce,
               .start = Start::kSelf},
              table);
}

}  // namespace strew
