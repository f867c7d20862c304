// Attributes: the arguments and options of ops that are not tensors, such as `axis` or `reduce`.
// All ops share one list of them, and each op says which it takes.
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
  kBins,    // A count for each axis, or a single count for all axes.
  kRanges,  // A low and a high for each axis, or one pair for all, as the bits of doubles.
};
inline constexpr const char* kAttrKindNames[] = {"integer", "boolean", "number", "dtype", "choice",
                                                 "shape",   "axes",    "list",   "bins",  "ranges"};

struct AttrInfo {
  const char* name;
  AttrKind kind;
  // An internal attribute is set only by the library, and is not an option of the public API.
  bool is_internal = false;
  std::span<const char* const> choices = {};
};

inline constexpr bool kInternalAttr = true;

enum class Side : int32_t { kLeft, kRight };
inline constexpr const char* kSideNames[] = {"left", "right"};

enum class Rounding : int32_t { kTrunc };
inline constexpr const char* kRoundingNames[] = {"trunc"};

// Each line declares an attribute: its enumerator, then the fields of its AttrInfo. The TypeScript
// declarations are generated from these lists.
#define STREW_SCALAR_ATTRS(X)                                               \
  X(kAxis, "axis", kInteger)                                                \
  X(kBatchDims, "batchDims", kInteger)                                      \
  X(kCount, "count", kInteger)                                              \
  X(kBounds, "bounds", kChoice, false, kBoundsNames)                        \
  X(kReduce, "reduce", kChoice, false, kReduceNames)                        \
  X(kDType, "dtype", kDType, false, kDTypeNames)                            \
  X(kIncludeSelf, "includeSelf", kBoolean)                                  \
  X(kAllowZero, "allowZero", kBoolean)                                      \
  X(kKeepDims, "keepDims", kBoolean)                                        \
  X(kSlope, "slope", kNumber)                                               \
  X(kEpsilon, "epsilon", kNumber)                                           \
  X(kCorrection, "correction", kNumber)                                     \
  X(kRate, "rate", kNumber)                                                 \
  X(kBeta1, "beta1", kNumber)                                               \
  X(kBeta2, "beta2", kNumber)                                               \
  X(kWeightDecay, "weightDecay", kNumber)                                   \
  X(kDryRun, "dryRun", kBoolean, kInternalAttr)                             \
  X(kHigh, "high", kInteger)                                                \
  X(kSeed, "seed", kInteger)                                                \
  X(kDeterministic, "deterministic", kBoolean)                              \
  X(kTransposeA, "transposeA", kBoolean, kInternalAttr)                     \
  X(kTransposeB, "transposeB", kBoolean, kInternalAttr)                     \
  X(kK, "k", kInteger)                                                      \
  X(kLargest, "largest", kBoolean)                                          \
  X(kDescending, "descending", kBoolean)                                    \
  X(kExclusive, "exclusive", kBoolean)                                      \
  X(kSide, "side", kChoice, false, kSideNames)                              \
  X(kRounding, "rounding", kChoice, false, kRoundingNames)                  \
  X(kLoneBins, "loneBins", kBoolean, kInternalAttr)                         \
  X(kLoneRange, "loneRange", kBoolean, kInternalAttr)                       \
  X(kIncludeLastOffset, "includeLastOffset", kBoolean)                      \
  X(kPaddingIndex, "paddingIndex", kInteger)                                \
  X(kMetric, "metric", kChoice, false, kMetricNames)                        \
  X(kRadius, "radius", kNumber)                                             \
  X(kLimit, "limit", kInteger)                                              \
  X(kBits, "bits", kInteger)                                                \
  X(kABits, "aBits", kInteger)                                              \
  X(kBBits, "bBits", kInteger)                                              \
  X(kScheme, "scheme", kChoice, kInternalAttr, kSchemeNames)                \
  X(kCotangent, "cotangent", kChoice, kInternalAttr, kCotangentNames)       \
  X(kCompact, "compact", kBoolean, kInternalAttr)                           \
  X(kSkipsEmpty, "skipsEmpty", kBoolean, kInternalAttr)                     \
  X(kWeightsOnly, "weightsOnly", kBoolean, kInternalAttr)                   \
  /* The dtype that a gradient is rounded to, once it has been summed. */   \
  X(kStoredType, "storedType", kDType, kInternalAttr, kDTypeNames)          \
  X(kFill, "fill", kNumber)                                                 \
  /* A 64-bit integer fill is kFill plus this, as a double is too short. */ \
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

// The attributes of one call. Every scalar is stored as a double. Whoever sets one has checked it:
// an integer is whole and within ±2^53, and a choice is a valid index into its list of names.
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
  // Gives an empty list if the attribute is not set.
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
