// Runs an element-wise kernel over whole tensors. A kernel handles only flat arrays in fixed
// dtypes, so this code broadcasts and converts the inputs for it, one small block at a time.
#pragma once

#include <span>

#include "core/tensor.h"
#include "core/walk.h"
#include "kernels/map.h"

namespace strew {

// An input of a kernel, and the dtype that the kernel expects it in.
struct MapInput {
  const Tensor* tensor;
  DType read_as;
};

// Fills `out` by running `kernel` along `walk`. The kernel writes the dtype `result`, which is
// converted if `out` has another. No input is ever broadcast or converted as a whole. If `kernel`
// is null, the first input is copied to `out`.
void Map(const Walk& walk, std::span<const MapInput> inputs, MapKernel kernel, DType result,
         const Tensor& out);

// `tensor` as `dtype`. If it has that dtype already, the result shares its storage.
Tensor Cast(const Tensor& tensor, DType dtype);
// Converts or copies the elements of `tensor` into `out`, which has the same number of them.
void CastInto(const Tensor& tensor, const Tensor& out);
Tensor Copy(const Tensor& tensor);

}  // namespace strew
