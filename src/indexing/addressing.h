// The shape rules of the three ways to index: along an axis (gather), by coordinates (gatherNd),
// and element by element (gatherElements). Each checks the shapes and describes the call as an
// Addressing, the one form that the routines in this folder take. A scatter uses the rule of the
// gather that it inverts. Sizes may be kUnknown, as they are while a graph is built.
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

// AddressAxis for the first axis of `table`. An error calls the table `name`.
void AddressRows(const Tensor& table, const char* name, const Shape& indices,
                 Addressing& addressing);

// For an op that makes a new table of `count` rows, which `ids` address. Each row has the shape of
// the axes of `rows` from `first_row_axis` on. Returns the shape of the table.
Shape AddressSegments(int64_t count, const Shape& rows, int first_row_axis, const Shape& ids,
                      Addressing& addressing);

// AddressSegments for a table of rows like those of `values`. Fails unless `ids` has one id for
// each of those rows, or `values` has rank 0.
Shape AddressByIds(int64_t count, const Shape& values, const Shape& ids, Addressing& addressing);

// Whether the last axis of `indices`, which holds the coordinates, has a known size. Without that,
// not even the rank of the result is known.
bool HasKnownDepth(const Shape& indices);

// Fails unless the tensor has an integer dtype.
void RequireIndices(const Tensor& indices, const char* name);

// Fails unless `values` has the shape that the indices pick.
void RequirePickedShape(const Tensor& values, const char* name, const Shape& picked);

// As RequirePickedShape, but also accepts a single value of rank 0, which serves for every element.
void RequireUpdatesShape(const Tensor& updates, const Shape& picked);

// Fails unless `weights` is null or has the shape of `edges`. That shape may be followed by the
// leading axes of a row of `table`, which gives each edge a weight for each of several heads.
void RequireWeightsShape(const Tensor* weights, const Shape& edges, const Shape& table);

}  // namespace strew
