#pragma once

#include <span>

#include "ops/op.h"

namespace strew {

// Every op, in the order that the generated schema numbers them.
std::span<const OpDef* const> AllOps();

// Null if there is none.
const OpDef* FindOp(const char* name, OpTable table);
const OpDef* FindOp(const char* name);

}  // namespace strew
