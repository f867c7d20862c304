// The driver of element-wise kernels: broadcasting and conversion, a small block at a time.
#pragma once

#include <span>

#include "core/tensor.h"
#include "core/walk.h"
#include "kernels/map.h"

namespace strew {

struct MapInput {
  const Tensor* tensor;
  DType read_as;
};

// Fills `out` by running `kernel`, which writes `result`, along `walk`. No input is ever expanded
// or converted whole. Without a kernel, the first input is the result.
void Map(const Walk& walk, std::span<const MapInput> inputs, MapKernel kernel, DType result,
         const Tensor& out);

// Shares the storage where there is nothing to convert.
Tensor Cast(const Tensor& tensor, DType dtype);
// Converts or copies into a tensor of the same size.
void CastInto(const Tensor& tensor, const Tensor& out);
Tensor Copy(const Tensor& tensor);

}  // namespace strew
