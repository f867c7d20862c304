// A list of tensors, packed into one uint8 vector so that it is a value like any other. Two such
// vectors end to end are the two lists end to end.
#pragma once

#include <span>

#include "core/array.h"
#include "ops/op.h"

namespace strew {

Tensor PackSequence(std::span<const Tensor> items);

// The items, which are at least one, along `axis`: a new axis if they are stacked.
Tensor Join(std::span<Tensor> items, int64_t axis, bool stacks);

// The dtype rule and the plan of an op that gives a sequence.
DType SequenceType(const Call& call);
void PlanSequence(const Call& call, Plan& plan);

// "sequenceAt" gives item `k`, which has `dtype`, and `shape` as far as that is known.
// "sequenceInsert" takes a sequence, an item and perhaps its position.
// "sequenceJoin" is Join, which stacks with `keepDims`.
// Null for any other name.
const OpDef* FindSequenceOp(const char* name);

}  // namespace strew
