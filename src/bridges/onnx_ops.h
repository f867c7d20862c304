// Ops for the places where ONNX's rules are not those of any op of the library.
#pragma once

#include <string_view>

#include "ops/op.h"

namespace strew {

// How many values Range(start, limit, delta) has, as an int64 scalar.
extern const OpDef kRangeLength;

// broadcastTo, but the target shape is itself broadcast against the input's.
const OpDef& TwoWayBroadcast();

// The op "max" or "min", but an empty axis gives the dtype's least or greatest value.
const OpDef& ExtremeOrIdentity(std::string_view name);

}  // namespace strew
