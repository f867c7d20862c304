// Arithmetic for the chain rule. A cotangent is the gradient that flows back into an op. Where it
// is 0 nothing flows, so these kernels give 0 even if the other operand is infinite or NaN.
#pragma once

#include <cstddef>

#include "core/dtype.h"
#include "kernels/dot.h"
#include "kernels/map.h"

namespace strew {

// The first operand, a cotangent, times or divided by the second. For float32 and float64.
MapKernel GradProductKernel(DType dtype);
MapKernel GradQuotientKernel(DType dtype);

// Dot products in which `a` is a cotangent. The dtype is at least 32 bits wide.
DotKernel GradDotKernel(DType dtype);

// Whether no value is infinite or NaN. It takes any dtype.
bool AreFinite(const void* values, DType dtype, size_t count);

}  // namespace strew
