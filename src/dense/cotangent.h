// Products for the chain rule, over whole tensors. A term whose cotangent is 0 is 0, whatever its
// other factor is; kernels/cotangent.h says why.
#pragma once

#include "core/function_ref.h"
#include "core/tensor.h"

namespace strew {

bool IsFinite(const Tensor& x);

// True where an element of `x` is neither infinite nor NaN.
Tensor FiniteMask(const Tensor& x);

// For a function that sums products of a cotangent's elements with those of `x`, such as a matrix
// product. It gives `sum_products(cotangent, x)` without the terms whose cotangent is 0.
using SumOfProducts = FunctionRef<Tensor(const Tensor& cotangent, const Tensor& x)>;
Tensor GradSumOfProducts(const Tensor& cotangent, const Tensor& x, SumOfProducts sum_products);

}  // namespace strew
