#pragma once

#include <span>
#include <string_view>

#include "ops/op.h"

namespace strew {

// Every op, in the order that the generated schema numbers them.
std::span<const OpDef* const> AllOps();

// Null if there is none.
const OpDef* FindOp(std::string_view name);

}  // namespace strew
