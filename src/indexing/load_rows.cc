#include "indexing/load_rows.h"

#include <algorithm>

#include "core/tuning.h"
#include "dense/fill.h"
#include "kernels/cast.h"
#include "kernels/copy.h"

namespace strew {

RowLoader::RowLoader(const Tensor& table, const CodedRows* coded, size_t width, DType dtype,
                     size_t most_rows)
    : table_(&table),
      coded_(coded),
      width_(width),
      capacity_(std::max<size_t>(std::min(tuning::kLoadedElements / width, most_rows), 1)) {
  const Shape shape{static_cast<int64_t>(capacity_), static_cast<int64_t>(width)};
  loaded_ = Tensor::Allocate(dtype, shape);
  if (table.rank() == 0) {
    Element value = 0;
    CastElements(table.data(), table.dtype, &value, dtype, 1);
    Fill(loaded_, value);
  } else {
    const DType picked = coded != nullptr ? DType::kFloat32 : table.dtype;
    picked_ = picked == dtype ? loaded_ : Tensor::Allocate(picked, shape);
  }
}

const uint8_t* RowLoader::Load(const uint32_t* rows, size_t count) const {
  if (table_->rank() == 0) return loaded_.data();
  if (coded_ != nullptr) {
    DecodeRows(*coded_, rows, 0, count, picked_.data<float>());
  } else {
    PickRows({.out = picked_.data(),
              .source = table_->data(),
              .from = rows,
              .count = count,
              .row_bytes = width_ * SizeOf(table_->dtype),
              .has_skips = std::find(rows, rows + count, kSkipped) != rows + count,
              .plane_bytes = table_->bytes()});
  }
  if (picked_.dtype != loaded_.dtype) {
    CastElements(picked_.data(), picked_.dtype, loaded_.data(), loaded_.dtype, count * width_);
  }
  return loaded_.data();
}

const uint8_t* RowLoader::LoadRun(size_t first, size_t count) const {
  if (table_->rank() > 0) {
    CastElements(table_->data() + first * width_ * SizeOf(table_->dtype), table_->dtype,
                 loaded_.data(), loaded_.dtype, count * width_);
  }
  return loaded_.data();
}

}  // namespace strew
