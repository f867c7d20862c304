#include "dense/nonzero.h"

#include "dense/map.h"
#include "kernels/positions.h"

namespace strew {

Tensor NonzeroOf(const Tensor& x) {
  const Tensor flags = Cast(x, DType::kBool);
  const auto count = static_cast<int64_t>(CountFlags(flags.data(), flags.size()));
  Tensor coordinates = Tensor::Allocate(DType::kInt32, {count, x.rank()});
  if (coordinates.size() > 0) ListFlags(flags.data(), x.shape, coordinates.data<uint32_t>());
  return coordinates;
}

}  // namespace strew
