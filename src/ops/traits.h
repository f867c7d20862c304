// What passes and backends may know of an op. None of them asks for its name.
#pragma once

#include <cstdint>

namespace strew {

// One line declares a trait, to C++ and to TypeScript.
#define STREW_TRAITS(X)                                                                         \
  /* Each element of the result depends on the same element of each broadcast input alone. */   \
  X(kElementwise, "elementwise")                                                                \
  /* The result is the first input's storage under another shape. */                            \
  X(kView, "view")                                                                              \
  /* Each run along the plan's `split` depends on that run of the input alone. */               \
  X(kRowWise, "rowWise")                                                                        \
  /* Output k may be written over input k, or over any input if the op is element-wise. */      \
  /* It then fails before its first write, or not at all. */                                    \
  X(kInPlace, "inPlace")                                                                        \
  /* Some size depends on the inputs' values: the plan has kUnknown, and the run says more. */  \
  X(kShapeFromValues, "shapeFromValues")                                                        \
  /* The result's shape is the attribute `shape`, whatever is known of the inputs. */           \
  X(kShapeFromAttr, "shapeFromAttr")                                                            \
  /* The result is the first input with some of its elements changed. */                        \
  X(kUpdatesInput, "updatesInput")                                                              \
  /* The inputs give only a shape, a dtype and a device. */                                     \
  X(kIgnoresValues, "ignoresValues")                                                            \
  /* Only gradients and bridges use it. */                                                      \
  X(kInternal, "internal")                                                                      \
  /* The result is what the indices pick from the first input, through the plan's `index`. */   \
  X(kGather, "gather")                                                                          \
  /* The last input that is not an index goes into the result through the plan's `index`. */    \
  X(kScatter, "scatter")                                                                        \
  /* A gather or scatter that has an index for each element. */                                 \
  X(kByElement, "byElement")                                                                    \
  /* It reduces the rows that its second input picks from its first. */                         \
  X(kReducesPicks, "reducesPicks")                                                              \
  /* The plan's `reduce` along `walks[0]`, which is a ReductionWalk. */                         \
  X(kReducesAxes, "reducesAxes")                                                                \
  /* The element-wise product. */                                                               \
  X(kProduct, "product")                                                                        \
  /* The first input is a cotangent, and the result is 0 wherever that is 0. */                 \
  X(kTakesCotangent, "takesCotangent")                                                          \
  /* The element-wise sum. */                                                                   \
  X(kSum, "sum")                                                                                \
  /* A product of matrices, whose cost is in its arithmetic. */                                 \
  X(kMatrixProduct, "matrixProduct")                                                            \
  /* It decodes codes, scales and biases; with a fourth input, only the rows that it picks. */  \
  X(kDecodes, "decodes")                                                                        \
  /* It converts each element to another dtype. */                                              \
  X(kConverts, "converts")                                                                      \
  /* It repeats its input along some axes. */                                                   \
  X(kBroadcast, "broadcast")                                                                    \
  /* It changes nothing where its plan has the input's dtype and size, and an `offset` of 0. */ \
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
