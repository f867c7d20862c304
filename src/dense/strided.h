// Strided copies between a whole tensor and a dense tensor that holds part of it, or all of it in
// another order. Transposing and slicing are both such copies.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/tensor.h"
#include "core/walk.h"

namespace strew {

// In these walks operand 0 moves through the whole tensor, and operand 1 through the dense part.

// Finishes a walk over the shape `part`, once the caller has set the strides of operand 0. It adds
// operand 1, and merges the axes that it can.
void FollowPart(const Shape& part, Walk& walk);

// Copies elements of `size` bytes along `walk`. `from` is the operand, 0 or 1, that moves through
// `source`; the other one moves through `out`.
void CopyStrided(Walk walk, int from, const uint8_t* source, uint8_t* out, size_t size);

// Treats `x` as [outer, a, b, inner], and returns its elements in the order [outer, b, a, inner].
// The result still has the shape of `x`. If no element moves, it shares the storage of `x`.
Tensor SwapAxes(const Tensor& x, size_t outer, size_t a, size_t b, size_t inner);

// Fills `part` by following `walk` through `whole` from the element at `offset`. If that takes all
// of `whole` in order, `part` shares its storage instead.
void TakePart(const Tensor& whole, const Walk& walk, size_t offset, Tensor& part);

}  // namespace strew
