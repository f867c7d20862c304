// Single values, and tensors full of one.
#pragma once

#include <cstdint>

#include "core/indexing.h"
#include "core/tensor.h"

namespace strew {

// One value of some dtype, in the low bytes. Zero is the same in all of them.
using Element = uint64_t;

// The value that `reduce` leaves any other unchanged with.
Element IdentityOf(Reduce reduce, DType dtype);

void Fill(const Tensor& tensor, Element value);
Tensor Filled(DType dtype, const Shape& shape, Element value);

Element ConvertElement(Element value, DType from, DType to);

// `value` converted as `cast` would.
Element ElementOf(double value, DType dtype);

}  // namespace strew
