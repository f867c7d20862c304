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

// Addresses the rows of `table` by `indices`.
void AddressRows(const Tensor& table, const char* name, const Shape& indices,
                 Addressing& addressing);

// Addresses, by `ids`, a table of `count` rows that are shaped like `rows` from `first_row_axis`
// on. Returns the table's shape.
Shape AddressSegments(int64_t count, const Shape& rows, int first_row_axis, const Shape& ids,
                      Addressing& addressing);

// AddressSegments, once `ids` has proved to hold one id for each row of `values`, or that has rank
// 0.
Shape AddressByIds(int64_t count, const Shape& values, const Shape& ids, Addressing& addressing);

// Coordinates of unknown length leave even the rank of the result open.
bool HasKnownDepth(const Shape& indices);

void RequireIndices(const Tensor& indices, const char* name);

// Fails unless `values` has the shape that the indices pick.
void RequirePickedShape(const Tensor& values, const char* name, const Shape& picked);

// Likewise, but a rank of 0 stands for every element.
void RequireUpdatesShape(const Tensor& updates, const Shape& picked);

// Fails unless `weights`, if present, has the shape of `edges`, and then perhaps the leading sizes
// of a row of `table`.
void RequireWeightsShape(const Tensor* weights, const Shape& edges, const Shape& table);

}  // namespace strew
