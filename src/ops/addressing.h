// The shape rules of the three ways to index: along an axis, by coordinates, and element by
// element. A gather and the scatter that inverts it use the same one.
#pragma once

#include <cstdint>

#include "core/indexing.h"
#include "core/tensor.h"

namespace strew {

// Each fills `addressing` and returns the shape of what the indices pick from `table`.
Shape AddressAxis(const Shape& table, const Shape& indices, int64_t axis, int64_t batch_dims,
                  Addressing& addressing);
Shape AddressCoordinates(const Shape& table, const Shape& indices, int64_t batch_dims,
                         Addressing& addressing);
Shape AddressElements(const Shape& table, const Shape& indices, int64_t axis,
                      Addressing& addressing);

// Coordinates of unknown length leave even the rank of the result open.
bool HasKnownDepth(const Shape& indices);

void RequireIndices(const Tensor& indices, const char* name);

// Fails unless `values` has the shape that the indices pick.
void RequirePickedShape(const Tensor& values, const char* name, const Shape& picked);

}  // namespace strew
