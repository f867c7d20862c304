// Ops that only graphs need. Eager code always knows its shapes, so it uses `reshape` instead.
#pragma once

#include "ops/op.h"

namespace strew {

// Any op that a graph can hold: those of FindOp, and identity, squeeze, unsqueeze, flatten and
// shapeOf. Null if there is none.
const OpDef* FindGraphOp(const char* name);

}  // namespace strew
