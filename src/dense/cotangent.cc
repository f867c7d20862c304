#include "dense/cotangent.h"

#include <cmath>

#include "dense/elementwise.h"
#include "dense/fill.h"
#include "dense/map.h"
#include "kernels/cotangent.h"

namespace strew {
namespace {

using enum Binary;

Tensor NumberLike(const Tensor& x, double value) {
  return Filled(x.dtype, {}, ElementOf(value, x.dtype));
}

Tensor Magnitudes(const Tensor& x) {
  Tensor magnitudes = Tensor::Allocate(x.dtype, x.shape);
  Transform(Unary::kAbs, x, magnitudes);
  return magnitudes;
}

// -1, 0 or 1; and 0 for NaN.
Tensor Signs(const Tensor& x) {
  const Tensor zero = NumberLike(x, 0);
  const Tensor is_negative = Combined(kLess, x, zero);
  return Selected(is_negative, NumberLike(x, -1),
                  Cast(Combined(kLess, Combined(kMul, x, NumberLike(x, -1)), zero), x.dtype));
}

}  // namespace

bool IsFinite(const Tensor& x) { return AreFinite(x.data(), x.dtype, x.size()); }

Tensor FiniteMask(const Tensor& x) {
  return Combined(kLess, Magnitudes(x), NumberLike(x, INFINITY));
}

// The first sum stands ±1 in for each infinity of `x`, and 0 for each NaN. Two more count the terms
// in which those meet a non-zero cotangent: without signs, and with them. Where the counts agree,
// the terms are all infinities of one sign. Where they do not, the result is NaN.
Tensor GradSumOfProducts(const Tensor& cotangent, const Tensor& x, SumOfProducts sum_products) {
  const Tensor is_finite = FiniteMask(x);
  const Tensor signs = Signs(x);
  const Tensor zero = NumberLike(x, 0);
  const Tensor total = sum_products(cotangent, Selected(is_finite, x, signs));
  const Tensor count = sum_products(Cast(Cast(cotangent, DType::kBool), cotangent.dtype),
                                    Selected(is_finite, zero, NumberLike(x, 1)));
  const Tensor signed_count = sum_products(Signs(cotangent), Selected(is_finite, zero, signs));
  const Tensor infinities = Combined(kGradMul, signed_count, NumberLike(total, INFINITY));
  const Tensor counts_agree = Combined(kEqual, Magnitudes(signed_count), count);
  return Combined(kAdd, total, Selected(counts_agree, infinities, NumberLike(total, NAN)));
}

}  // namespace strew
