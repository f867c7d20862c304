// Single values of any dtype, and tensors that are filled with one.
#pragma once

#include <cstdint>

#include "core/indexing.h"
#include "core/tensor.h"

namespace strew {

// The bits of one value of any dtype, in the low bytes. 0 is zero in every dtype.
using Element = uint64_t;

// The identity element of `reduce`: 0 for a sum, 1 for a product, the dtype's greatest value for a
// minimum, and its least for a maximum.
Element IdentityOf(Reduce reduce, DType dtype);

void Fill(const Tensor& tensor, Element value);
Tensor Filled(DType dtype, const Shape& shape, Element value);

Element ConvertElement(Element value, DType from, DType to);

// `value` converted as `cast` would.
Element ElementOf(double value, DType dtype);

}  // namespace strew
