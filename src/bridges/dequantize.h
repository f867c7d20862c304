// Linear dequantisation, which ONNX and TFLite share.
#pragma once

#include "bridges/conversion.h"

namespace strew {

// Starts the op that gives `(codes - zero) * scale` in float32. `scale` and `zero` broadcast
// against `codes`. `zero` is float32, or kNone if there is none.
//
// If the codes are a table, or rows gathered from one, the graph is built so that gathers decode
// only the rows that they pick.
Conversion& StartDequantize(Conversion& c, ValueId codes, ValueId scale, ValueId zero);

}  // namespace strew
