// Finds out whether integer totals fit their dtype. The tests of magnitude here, and the watched
// kernels of kernels/overflow.h, settle nearly every call. The other functions are for the rest:
// they have the op computed again in wider arithmetic, and fail with Code::kDType if a total is
// out of range.
#pragma once

#include <cstddef>

#include "core/function_ref.h"
#include "core/string.h"
#include "core/tensor.h"

namespace strew {

__extension__ using Int128 = __int128;

// A number k such that every value lies from -2^k to 2^k. The first form covers any value of a
// dtype, and the second reads the values of a tensor.
int MagnitudeBits(DType dtype);
int MagnitudeBits(const Tensor& x);

// Whether `dtype` holds every sum of `count` terms whose MagnitudeBits is `term_bits`. For an
// unsigned dtype, the terms must not be negative.
bool HoldsSum(DType dtype, size_t count, int term_bits);

// Runs an op on these values and factors in `dtype`, with no check. The factors may be null.
using WrappingOp = FunctionRef<Tensor(const Tensor& values, const Tensor* factors, DType dtype)>;

// The result of an op whose every element is a sum of at most `count` terms, each of which is a
// value, or a value times a factor.
Tensor ExactSums(WrappingOp op, const Tensor& values, const Tensor* factors, size_t count,
                 DType dtype);

// The result of an op that multiplies, but never adds. Nothing cancels there, so a run in float64
// is close enough to show whether the integers wrapped.
Tensor ExactProducts(WrappingOp op, const Tensor& values, const Tensor* factors, DType dtype);

// Converts totals, which are whole numbers, to an integer `dtype`. Fails if one does not fit.
Tensor NarrowExactly(const Tensor& totals, DType dtype);

// The same for 128-bit totals, into the dtype and storage of `out`.
void NarrowExactly(const Int128* totals, const Tensor& out);

// The message of these failures, which WebGPU gives too.
String DescribeOverflow(DType dtype);

}  // namespace strew
