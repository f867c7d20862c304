// A sequence is a list of tensors, packed into one uint8 vector so that a program can treat it like
// any other value. Each item is a header followed by its elements, so concatenating two such
// vectors concatenates the lists.
#pragma once

#include <span>

#include "core/array.h"
#include "ops/op.h"

namespace strew {

Tensor PackSequence(std::span<const Tensor> items);

// Concatenates one or more items along `axis`, or if `stacks`, along a new axis there.
Tensor Join(std::span<Tensor> items, int64_t axis, bool stacks);

// The dtype rule and the plan of an op that gives a sequence.
DType SequenceType(const Call& call);
void PlanSequence(const Call& call, Plan& plan);

// Finds one of these ops, or returns null:
// - "sequenceAt" gives item `k`. The attributes `dtype` and `shape` say what is known of it.
// - "sequenceInsert" takes a sequence, an item and an optional position.
// - "sequenceJoin" calls Join. The attribute `keepDims` makes it stack.
const OpDef* FindSequenceOp(const char* name);

}  // namespace strew
