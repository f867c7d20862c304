// The non-tensor arguments and options of ops.
#pragma once

#include <cstdint>
#include <span>

#include "core/dtype.h"
#include "core/indexing.h"
#include "core/shape.h"

namespace strew {

enum class AttrKind : uint8_t {
  kInteger,
  kBoolean,
  kNumber,
  kDType,
  kChoice,
  kShape,  // Sizes; in a graph some may be kUnknown.
  kAxes,   // A list, for which JavaScript also takes one number.
  kList,
  kBins,    // A count for each axis, or a lone one for all.
  kRanges,  // Likewise a low and a high, which the list holds as the bits of doubles.
};
inline constexpr const char* kAttrKindNames[] = {"integer", "boolean", "number", "dtype", "choice",
                                                 "shape",   "axes",    "list",   "bins",  "ranges"};

struct AttrInfo {
  const char* name;
  AttrKind kind;
  // Whether only gradients and bridges may set it.
  bool is_internal = false;
  std::span<const char* const> choices = {};
};

inline constexpr bool kInternalAttr = true;

enum class Side : int32_t { kLeft, kRight };
inline constexpr const char* kSideNames[] = {"left", "right"};

enum class Rounding : int32_t { kTrunc };
inline constexpr const char* kRoundingNames[] = {"trunc"};

// One line declares an attribute, to C++ and to TypeScript: its enumerator, then its AttrInfo.
#define STREW_SCALAR_ATTRS(X)                                             \
  X(kAxis, "axis", kInteger)                                              \
  X(kBatchDims, "batchDims", kInteger)                                    \
  X(kCount, "count", kInteger)                                            \
  X(kBounds, "bounds", kChoice, false, kBoundsNames)                      \
  X(kReduce, "reduce", kChoice, false, kReduceNames)                      \
  X(kDType, "dtype", kDType, false, kDTypeNames)                          \
  X(kIncludeSelf, "includeSelf", kBoolean)                                \
  X(kAllowZero, "allowZero", kBoolean)                                    \
  X(kKeepDims, "keepDims", kBoolean)                                      \
  X(kSlope, "slope", kNumber)                                             \
  X(kEpsilon, "epsilon", kNumber)                                         \
  X(kRate, "rate", kNumber)                                               \
  X(kBeta1, "beta1", kNumber)                                             \
  X(kBeta2, "beta2", kNumber)                                             \
  X(kHigh, "high", kInteger)                                              \
  X(kSeed, "seed", kInteger)                                              \
  X(kDeterministic, "deterministic", kBoolean)                            \
  X(kTransposeA, "transposeA", kBoolean, kInternalAttr)                   \
  X(kTransposeB, "transposeB", kBoolean, kInternalAttr)                   \
  X(kK, "k", kInteger)                                                    \
  X(kLargest, "largest", kBoolean)                                        \
  X(kDescending, "descending", kBoolean)                                  \
  X(kExclusive, "exclusive", kBoolean)                                    \
  X(kSide, "side", kChoice, false, kSideNames)                            \
  X(kRounding, "rounding", kChoice, false, kRoundingNames)                \
  X(kLoneBins, "loneBins", kBoolean, kInternalAttr)                       \
  X(kLoneRange, "loneRange", kBoolean, kInternalAttr)                     \
  X(kIncludeLastOffset, "includeLastOffset", kBoolean)                    \
  X(kPaddingIndex, "paddingIndex", kInteger)                              \
  X(kMetric, "metric", kChoice, false, kMetricNames)                      \
  X(kBits, "bits", kInteger)                                              \
  X(kABits, "aBits", kInteger)                                            \
  X(kBBits, "bBits", kInteger)                                            \
  X(kScheme, "scheme", kChoice, kInternalAttr, kSchemeNames)              \
  X(kCotangent, "cotangent", kChoice, kInternalAttr, kCotangentNames)     \
  X(kCompact, "compact", kBoolean, kInternalAttr)                         \
  X(kWeightsOnly, "weightsOnly", kBoolean, kInternalAttr)                 \
  /* The dtype that a gradient is rounded to, once it has been summed. */ \
  X(kStoredType, "storedType", kDType, kInternalAttr, kDTypeNames)        \
  X(kFill, "fill", kNumber)                                               \
  /* What a 64-bit integer fill loses on the way to a double. */          \
  X(kFillRemainder, "fillRemainder", kNumber, kInternalAttr)

#define STREW_LIST_ATTRS(X)                \
  X(kShape, "shape", kShape)               \
  X(kXShape, "xShape", kShape)             \
  X(kYShape, "yShape", kShape)             \
  X(kAxes, "axes", kAxes)                  \
  X(kPerm, "perm", kList)                  \
  X(kBegin, "begin", kList)                \
  X(kEnd, "end", kList)                    \
  X(kBins, "bins", kBins)                  \
  X(kRange, "range", kRanges)              \
  X(kSteps, "steps", kList, kInternalAttr) \
  X(kMasks, "masks", kList, kInternalAttr)

#define STREW_ENUMERATOR(enumerator, ...) enumerator,
enum class Attr : int32_t {
  STREW_SCALAR_ATTRS(STREW_ENUMERATOR) STREW_LIST_ATTRS(STREW_ENUMERATOR)
};
#undef STREW_ENUMERATOR

#define STREW_ONE_MORE(...) +1  // NOLINT(bugprone-macro-parentheses)
inline constexpr int kScalarAttrCount = 0 STREW_SCALAR_ATTRS(STREW_ONE_MORE);
inline constexpr int kAttrCount = kScalarAttrCount STREW_LIST_ATTRS(STREW_ONE_MORE);
#undef STREW_ONE_MORE

const AttrInfo& InfoOf(Attr attr);
constexpr bool IsList(Attr attr) { return static_cast<int>(attr) >= kScalarAttrCount; }

using AttrSet = uint64_t;
static_assert(kAttrCount <= 64);

template <class... Each>
constexpr AttrSet SetOf(Each... attrs) {
  return ((AttrSet{1} << static_cast<int>(attrs)) | ... | 0);
}

// An integer is whole and within ±2^53, and a choice is the number of one that exists.
struct Attrs {
  AttrSet given = 0;
  double scalars[kScalarAttrCount] = {};
  Dims lists[kAttrCount - kScalarAttrCount];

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
  // Empty for one that is not given.
  const Dims& List(Attr attr) const;

  Bounds bounds() const { return Choice(Attr::kBounds, Bounds::kError); }
  Cotangent cotangent() const { return Choice(Attr::kCotangent, Cotangent::kNone); }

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
