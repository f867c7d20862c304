// Ops that ONNX's bridges need, because no op of the library follows the same rules.
#pragma once

#include "ops/op.h"

namespace strew {

// How many values Range(start, limit, delta) has, as an int64 scalar.
extern const OpDef kRangeLength;

// The product along `axes`. Its attributes are those of `sum`.
extern const OpDef kProduct;

// C's fmod, which is exact however large the quotient.
extern const OpDef kFloatRemainder;

// A view of a vector that broadcasts along `axis` of `xShape`. Other ranks are left unchanged.
extern const OpDef kAlongAxis;

// One part of a split along `axis`. The attribute `shape` is three numbers: the part's start, its
// end, and the sum of all the parts' sizes. They are passed as a shape so that they may be unknown.
extern const OpDef kPart;
// Part `k` of `count` equal ones, of which the last may be shorter.
extern const OpDef kEqualPart;
// A view of `x`, which fails unless `count` divides the size of its `axis`.
extern const OpDef kEvenlyDivided;
// The sizes of `count` parts of `axis` of `xShape`: its input, or equal ones if that is empty.
extern const OpDef kSplitSizes;

// `x`, repeated along each axis as often as `shape` says.
extern const OpDef kTile;

// Pads each of `axes` with `begin` elements before and `end` after, all equal to the second input.
// A negative count removes elements.
extern const OpDef kPad;

// broadcastTo, but the target shape is itself broadcast against the input's.
const OpDef& TwoWayBroadcast();

// The op "max" or "min", but an empty axis gives the dtype's least or greatest value.
const OpDef& ExtremeOrIdentity(const char* name);

}  // namespace strew
