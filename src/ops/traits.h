// Traits: the properties of an op that compiler passes and backends rely on. They test traits and
// never names, so a new op with the right traits is optimised without any change to them.
#pragma once

#include <cstdint>

namespace strew {

// Each line declares a trait. The TypeScript declarations are generated from this list.
#define STREW_TRAITS(X)                                                                        \
  /* Each element of the result depends on the same element of each broadcast input alone. */  \
  X(kElementwise, "elementwise")                                                               \
  /* The result is the first input's storage under another shape. */                           \
  X(kView, "view")                                                                             \
  /* Each line along the axis of the plan's `split` is computed from that input line alone. */ \
  X(kRowWise, "rowWise")                                                                       \
  /* Output k may be written over input k, or over any input if the op is element-wise. */     \
  /* The op must make every check that can fail before its first write. */                     \
  X(kInPlace, "inPlace")                                                                       \
  /* Some size depends on the inputs' values: the plan has kUnknown, and the run sets it. */   \
  X(kShapeFromValues, "shapeFromValues")                                                       \
  /* The result's shape is the attribute `shape`, whatever is known of the inputs. */          \
  X(kShapeFromAttr, "shapeFromAttr")                                                           \
  /* The result is the first input with some of its elements changed. */                       \
  X(kUpdatesInput, "updatesInput")                                                             \
  /* The op uses only its inputs' shapes, dtypes and device, and never reads their values. */  \
  X(kIgnoresValues, "ignoresValues")                                                           \
  /* The op is for the library's own use, and is not part of the public API. */                \
  X(kInternal, "internal")                                                                     \
  /* The result is what the indices pick from the first input, through the plan's `index`. */  \
  X(kGather, "gather")                                                                         \
  /* The last input that is not an index is scattered, through the plan's `index`. */          \
  X(kScatter, "scatter")                                                                       \
  /* A gather or scatter that has an index for each element. */                                \
  X(kByElement, "byElement")                                                                   \
  /* The op gathers rows of its first input by its second, and reduces them. */                \
  X(kReducesPicks, "reducesPicks")                                                             \
  /* The op applies the plan's `reduce` along `walks[0]`, which is a ReductionWalk. */         \
  X(kReducesAxes, "reducesAxes")                                                               \
  /* The op finds the count, the mean and the variance of each segment. */                     \
  X(kFindsMoments, "findsMoments")                                                             \
  /* The element-wise product. */                                                              \
  X(kProduct, "product")                                                                       \
  /* The first input is a cotangent, and the result is 0 wherever that is 0. */                \
  X(kTakesCotangent, "takesCotangent")                                                         \
  /* The element-wise sum. */                                                                  \
  X(kSum, "sum")                                                                               \
  /* A product of matrices, whose cost is in its arithmetic. */                                \
  X(kMatrixProduct, "matrixProduct")                                                           \
  /* The op dequantises a table. With a fourth input, it gives only the rows at those ids. */  \
  X(kDecodes, "decodes")                                                                       \
  /* The op may give two elements for each of its first input's, which are packed there. */    \
  X(kUnpacks, "unpacks")                                                                       \
  /* The op converts each element to another dtype. */                                         \
  X(kConverts, "converts")                                                                     \
  /* The op repeats its input along some axes. */                                              \
  X(kBroadcast, "broadcast")                                                                   \
  /* The op is an identity if its plan has the input's dtype and size, and `offset` 0. */      \
  X(kMayPassThrough, "mayPassThrough")

#define STREW_ENUMERATOR(enumerator, name) enumerator,
enum class Trait : uint8_t { STREW_TRAITS(STREW_ENUMERATOR) };
#undef STREW_ENUMERATOR

using TraitSet = uint32_t;

template <class... Each>
constexpr TraitSet Traits(Each... traits) {
  return ((TraitSet{1} << static_cast<int>(traits)) | ... | 0);
}

}  // namespace strew
