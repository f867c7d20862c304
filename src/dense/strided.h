// Copies between a tensor and a dense part of it: the common form of transposing and slicing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/tensor.h"
#include "core/walk.h"

namespace strew {

// In these walks operand 0 moves through the whole tensor, and operand 1 through the dense part.

// Completes a walk over `part` whose operand 0 has its strides.
void FollowPart(const Shape& part, Walk& walk);

// Copies elements of `size` bytes along `walk`, from its operand `from` to the other one.
void CopyStrided(Walk walk, int from, const uint8_t* source, uint8_t* out, size_t size);

// The elements of `x`, seen as [outer, a, b, inner], in the order [outer, b, a, inner]. The result
// keeps the shape of `x`, and shares its storage where nothing moves.
Tensor SwapAxes(const Tensor& x, size_t outer, size_t a, size_t b, size_t inner);

// Fills `part` from `whole`, starting at `offset`. Where that is all of it, the storage is shared.
void TakePart(const Tensor& whole, const Walk& walk, size_t offset, Tensor& part);

}  // namespace strew
