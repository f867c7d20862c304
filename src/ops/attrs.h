// The non-tensor arguments and options of ops.
#pragma once

#include <cstdint>

#include "core/dtype.h"
#include "core/indexing.h"
#include "core/shape.h"

namespace strew {

// Scalars come first, then lists. kAttrSchema names each, in this order.
enum class Attr : int32_t {
  kAxis,
  kBatchDims,
  kCount,
  kBounds,
  kReduce,
  kDType,
  kIncludeSelf,
  kAllowZero,
  kKeepDims,
  kDeterministic,
  kTransposeA,
  kTransposeB,
  kFill,
  kFillRemainder,  // What a 64-bit integer fill loses on the way to a double.
  kShape,
  kXShape,
  kYShape,
  kAxes,
  kPerm,
  kBegin,
  kEnd,
  kSteps,
};
inline constexpr int kScalarAttrCount = static_cast<int>(Attr::kShape);
inline constexpr int kAttrCount = static_cast<int>(Attr::kSteps) + 1;

struct AttrInfo {
  const char* name;
  // "integer", "boolean", "number", "dtype", "shape", "list", or the choices joined by "|".
  const char* kind;
  // Which of Attrs' scalars or lists holds it. Lists that no op takes together share a slot.
  int slot;
};
const AttrInfo& InfoOf(Attr attr);

using AttrSet = uint32_t;
template <class... Each>
constexpr AttrSet SetOf(Each... attrs) {
  return ((AttrSet{1} << static_cast<int>(attrs)) | ... | 0);
}

// web/runtime/attrs.ts writes this layout. An integer is whole and within ±2^53, and a choice is
// the number of one that exists.
struct Attrs {
  static constexpr int kListSlots = 5;

  AttrSet given = 0;
  double scalars[kScalarAttrCount] = {};
  Dims lists[kListSlots];

  bool Has(Attr attr) const { return (given & SetOf(attr)) != 0; }

  double Number(Attr attr, double fallback = 0) const {
    return Has(attr) ? scalars[static_cast<int>(attr)] : fallback;
  }
  int64_t Integer(Attr attr, int fallback = 0) const;
  bool Flag(Attr attr, bool fallback = false) const { return Integer(attr, fallback ? 1 : 0) != 0; }
  template <class Enum>
  Enum Choice(Attr attr, Enum fallback) const {
    return static_cast<Enum>(Integer(attr, static_cast<int>(fallback)));
  }
  // Only for an attribute that is given.
  const Dims& List(Attr attr) const { return lists[InfoOf(attr).slot]; }

  Bounds bounds() const { return Choice(Attr::kBounds, Bounds::kError); }

  // Takes a number, a bool or an enumerator.
  template <class Value>
  Attrs& Set(Attr attr, Value value) {
    given |= SetOf(attr);
    scalars[static_cast<int>(attr)] = static_cast<double>(value);
    return *this;
  }
  Attrs& SetList(Attr attr, const Dims& list);
};

}  // namespace strew
