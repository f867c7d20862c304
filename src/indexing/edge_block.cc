#include "indexing/edge_block.h"

#include <algorithm>

#include "dense/map.h"
#include "indexing/derived_rows.h"
#include "indexing/dot_rows.h"
#include "indexing/gather_rows.h"
#include "indexing/scatter_rows.h"
#include "kernels/copy.h"

namespace strew {
namespace {

constexpr size_t kBlockElements = 4096;

}  // namespace

bool EdgeBlock::Next() {
  first_ += count_;
  count_ = std::min(kBlockElements / width_ + 1, edges_ - first_);
  if (count_ == 0) first_ = 0;
  return count_ > 0;
}

Tensor EdgeBlock::Pick(const Tensor& table, const Rows& rows, DType dtype) const {
  const Tensor picked =
      Tensor::Allocate(table.dtype, {static_cast<int64_t>(count_), static_cast<int64_t>(width_)});
  GatherRows(table, Part(rows), Into(table), picked);
  return Cast(picked, dtype);
}

void EdgeBlock::Put(const Tensor& values, const Rows& rows, Reduce reduce,
                    const Tensor& table) const {
  const Rows part = Part(rows);
  ScatterRows({.source = values,
               .addressing = Into(table),
               .to = &part,
               .reduce = reduce,
               .start = Start::kSelf},
              table);
}

Tensor EdgeBlock::ColumnOf(const Tensor& list) const {
  Tensor column = Tensor::Allocate(list.dtype, {static_cast<int64_t>(count_), 1});
  CopyBytes(column.data(), list.data() + first_ * SizeOf(list.dtype), column.bytes());
  return column;
}

void EdgeBlock::StoreDots(const Tensor& a, const Tensor& b, const Rows& rows,
                          const Tensor& dots) const {
  Rows own = Rows::Allocate(count_);
  FillPositions(own.owned.data<uint32_t>(), count_);
  const Tensor part = Tensor::Allocate(dots.dtype, {static_cast<int64_t>(count_)});
  DotRows(a, own, b, SkipEitherEnd(Part(rows), own), 1, width_, part,
          {.cotangent = Cotangent::kFirst});
  CopyBytes(dots.data() + first_ * SizeOf(dots.dtype), part.data(), part.bytes());
}

Rows EdgeBlock::Part(const Rows& all) const {
  return {.data = all.data + first_, .count = count_, .has_skips = all.has_skips, .owned = {}};
}

Addressing EdgeBlock::Into(const Tensor& table) const {
  Addressing addressing;
  addressing.rows = table.size() / width_;
  addressing.picks = count_;
  addressing.width = width_;
  return addressing;
}

}  // namespace strew
