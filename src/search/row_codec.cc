#include "search/row_codec.h"

#include <bit>
#include <cfloat>
#include <cmath>

#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/encode_rows.h"
#include "kernels/normalize.h"

namespace strew {

using enum ListStore::Column;

RowCodec::RowCodec(size_t width, Metric metric, int bits)
    : width_(width),
      metric_(metric),
      coding_(bits == 8   ? Coding::kInt8
              : bits == 4 ? Coding::kNibbles
                          : Coding::kNone),
      dtype_(bits == 32   ? DType::kFloat32
             : bits == 16 ? DType::kFloat16
             : bits == 8  ? DType::kInt8
                          : DType::kUint8),
      scratch_(Buffer::Of<float>(width)) {}

ListStore::Layout RowCodec::layout() const {
  const bool is_packed = coding_ == Coding::kNibbles;
  return {sizeof(double), coding_ != Coding::kNone ? sizeof(float) : 0,
          is_packed ? sizeof(float) : 0, is_packed ? width_ / 2 : width_ * SizeOf(dtype_), 0};
}

CodedRows RowCodec::CodesOf(const ListStore& store) const {
  CodedRows table{coding_, store.At(kCodes, 0), store.buffer(kCodes).bytes(), width_};
  table.scales = {store.At(kScales, 0), DType::kFloat32, false};
  if (coding_ == Coding::kNibbles) table.biases = {store.At(kBiases, 0), DType::kFloat32, false};
  return table;
}

bool RowCodec::Fits(const float* vector) const {
  // Codes need the span of a row to be finite too.
  const float most = metric_ == Metric::kCosine || dtype_ == DType::kFloat32 ? FLT_MAX
                     : dtype_ == DType::kFloat16                             ? 65504
                                                                             : 0x1p126F;
  return ExtentOf(vector, width_).peak() <= most;
}

void RowCodec::Encode(const float* vector, const ListStore& store, size_t slot) const noexcept {
  if (metric_ == Metric::kCosine) {
    NormalizeRows(scratch_.data<float>(), vector, 1, width_, DBL_MIN);
    vector = scratch_.data<float>();
  }
  uint8_t* const codes = store.At(kCodes, slot);
  if (coding_ == Coding::kNone) return CastElements(vector, DType::kFloat32, codes, dtype_, width_);
  const auto [scale, bias, length] = EncodeRow(vector, width_, coding_, codes);
  // Rounding has changed the length a little.
  const double divisor = metric_ == Metric::kCosine && length > 0 ? length : 1;
  *store.At<float>(kScales, slot) = static_cast<float>(scale / divisor);
  if (coding_ == Coding::kNibbles)
    *store.At<float>(kBiases, slot) = static_cast<float>(bias / divisor);
}

void RowCodec::Decode(const ListStore& store, size_t slot, float* vector) const noexcept {
  if (coding_ != Coding::kNone) return DecodeRows(CodesOf(store), nullptr, slot, 1, vector);
  CastElements(store.At(kCodes, slot), dtype_, vector, DType::kFloat32, width_);
}

bool RowCodec::IsSound(const ListStore& store, size_t slot) const noexcept {
  Decode(store, slot, scratch_.data<float>());
  return std::isfinite(ExtentOf(scratch_.data<float>(), width_).peak());
}

Tensor RowCodec::Queries(const float* vectors, size_t count) const {
  Tensor queries = Tensor::Allocate(DType::kFloat32,
                                    {static_cast<int64_t>(count), static_cast<int64_t>(width_)});
  for (size_t at = 0; at < count; ++at, vectors += width_) {
    float* const query = queries.data<float>() + at * width_;
    const float peak = ExtentOf(vectors, width_).peak();
    if (!std::isfinite(peak) || (peak == 0 && metric_ == Metric::kCosine)) {
      FillElements(query, std::bit_cast<uint32_t>(NAN), sizeof(float), width_);
    } else if (metric_ == Metric::kCosine) {
      NormalizeRows(query, vectors, 1, width_, DBL_MIN);
    } else {
      CopyBytes(query, vectors, width_ * sizeof(float));
    }
  }
  return queries;
}

Ranking RowCodec::Scan(const ListStore& store, const Tensor& queries, const RowFilter& filter,
                       size_t k) const {
  const Shape shape{static_cast<int64_t>(store.slot_count()),
                    static_cast<int64_t>(store.layout()[kCodes] / SizeOf(dtype_))};
  return RankRows({shape, dtype_, store.buffer(kCodes)}, CodesOf(store).get(), queries, filter,
                  metric_, k);
}

}  // namespace strew
