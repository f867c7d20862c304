#pragma once

#include "core/tensor.h"

namespace strew {

// The int32 coordinates, [n, rank], of the elements that are not 0, in row-major order.
Tensor NonzeroOf(const Tensor& x);

}  // namespace strew
