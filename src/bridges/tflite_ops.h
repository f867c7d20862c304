// Ops for the places where TFLite's rules are not those of any op of the library.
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

// NumPy's basic indexing, by `begin`, `end`, `steps` and the masks.
const OpDef& StridedSlice();

// Its input, once no id in it has proved to be `count` or more.
extern const OpDef kIdsBelowCount;

}  // namespace strew
