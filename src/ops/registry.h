// The list of all ops, collected from the files in ops/defs.
#pragma once

#include <span>

#include "ops/op.h"

namespace strew {

// Every op. JavaScript identifies an op by its position in this list.
std::span<const OpDef* const> AllOps();

// These give null if no op has that name.
const OpDef* FindOp(const char* name, OpTable table);
const OpDef* FindOp(const char* name);

}  // namespace strew
