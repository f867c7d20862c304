// Ops for the places where ONNX's rules are not those of any op of the library.
#pragma once

#include "ops/op.h"

namespace strew {

// How many values Range(start, limit, delta) has, as an int64 scalar.
extern const OpDef kRangeLength;

// The product over the attribute `axes`, as `sum` has them.
extern const OpDef kProduct;

// C's fmod, which is exact however large the quotient.
extern const OpDef kFloatRemainder;

// A vector as a view that broadcasts along `axis` of `xShape`. Any other rank stays as it is.
extern const OpDef kAlongAxis;

// One of the parts of a split along `axis`. `shape` has its start, its end, and the last part's
// end.
extern const OpDef kPart;
// Part `k` of `count` equal ones, of which the last may be shorter.
extern const OpDef kEqualPart;

// `x`, repeated along each axis as often as `shape` says.
extern const OpDef kTile;

// `x` with `begin` and `end` more elements, all `fill`, on each of `axes`. Negative ones cut.
extern const OpDef kPad;

// broadcastTo, but the target shape is itself broadcast against the input's.
const OpDef& TwoWayBroadcast();

// The op "max" or "min", but an empty axis gives the dtype's least or greatest value.
const OpDef& ExtremeOrIdentity(const char* name);

}  // namespace strew
