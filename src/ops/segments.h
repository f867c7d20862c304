// What the ops that summarise segments share.
#pragma once

#include <cstddef>

#include "ops/op.h"

namespace strew {

// The optional input `mask`. An entry where it is false is left out, whatever its id or value.
inline constexpr Input kMaskInput = {"mask", Role::kCondition, Arity::kOptional};

// Fails unless `mask` is null, or has the shape of `ids`.
void RequireMaskOfIds(const Tensor* mask, const Shape& ids);

// The dtype of a variance or a quantile of the first input, which is that of its mean.
DType StatisticType(const Call& call);

// Checks the inputs `values` and `ids`, and the `mask` in `mask_slot`. Fills the plan's `index`,
// and returns the shape that has one row of values for each segment.
Shape AddressStatistic(const Call& call, size_t mask_slot, Plan& plan);

}  // namespace strew
