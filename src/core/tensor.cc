#include "core/tensor.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace strew {

Tensor::Tensor() noexcept = default;
Tensor::Tensor(const Shape& shape, DType dtype, Buffer storage) noexcept
    : shape(shape), dtype(dtype), storage(std::move(storage)) {}
Tensor::Tensor(const Tensor& other) noexcept = default;
Tensor::Tensor(Tensor&& other) noexcept = default;
Tensor& Tensor::operator=(const Tensor& other) noexcept = default;
Tensor& Tensor::operator=(Tensor&& other) noexcept = default;
Tensor::~Tensor() = default;

Tensor Tensor::As(const Shape& other) const noexcept { return {other, dtype, storage}; }

Tensor Tensor::Allocate(DType dtype, const Shape& shape) {
  CheckShape(shape);
  return {shape, dtype, Buffer::Allocate(uint64_t{shape.Count()} * SizeOf(dtype))};
}

const Tensor& Tensor::Writable() {
  if (!storage) storage = Buffer::Allocate(uint64_t{size()} * SizeOf(dtype));
  return *this;
}

int64_t Tensor::IntegerAt(size_t position) const {
  switch (dtype) {
    case DType::kInt8:
      return data<int8_t>()[position];
    case DType::kInt16:
      return data<int16_t>()[position];
    case DType::kUint16:
      return data<uint16_t>()[position];
    case DType::kInt32:
      return data<int32_t>()[position];
    case DType::kUint32:
      return data<uint32_t>()[position];
    case DType::kInt64:
      return data<int64_t>()[position];
    case DType::kUint64:
      return static_cast<int64_t>(
          std::min<uint64_t>(data<uint64_t>()[position], std::numeric_limits<int64_t>::max()));
    default:
      return data()[position];
  }
}

}  // namespace strew
