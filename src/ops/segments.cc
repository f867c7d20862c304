#include "ops/segments.h"

#include "core/error.h"
#include "indexing/addressing.h"
#include "ops/integer_totals.h"
#include "ops/rules.h"

namespace strew {

void RequireMaskOfIds(const Tensor* mask, const Shape& ids) {
  if (mask != nullptr && !ShapesAgree(mask->shape, ids))
    Fail(Code::kShape, "mask has shape {}, but must have that of ids, {}", mask->shape, ids);
}

DType StatisticType(const Call& call) {
  return TotalType(call, SegmentedType(call), Reduce::kMean);
}

Shape AddressStatistic(const Call& call, size_t mask_slot, Plan& plan) {
  const Shape& ids = call[1].shape;
  if (call[0].rank() == 0 && ids.rank() > 0)
    Fail(Code::kShape, "values is a single value, but needs a row for each of ids, of shape {}",
         ids);
  RequireMaskOfIds(call.Optional(mask_slot), ids);
  return AddressByIds(CountOf(call.attrs), call[0].shape, ids, plan.index);
}

}  // namespace strew
