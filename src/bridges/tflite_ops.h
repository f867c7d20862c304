// Ops that TFLite's bridges need, because no op of the library follows the same rules.
#pragma once

#include <cstdint>

#include "ops/op.h"

namespace strew {

// The items of StridedSlice's attribute `masks`, in order.
enum SliceMask : uint8_t {
  kBeginMask,
  kEndMask,
  kEllipsisMask,
  kNewAxisMask,
  kShrinkMask,
  kOffset
};

// NumPy's basic indexing, with the attributes `begin`, `end`, `steps` and `masks`.
const OpDef& StridedSlice();

// Passes its input on, but fails if any id in it is `count` or more.
extern const OpDef kIdsBelowCount;

}  // namespace strew
