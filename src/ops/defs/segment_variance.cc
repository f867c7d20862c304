// segmentVariance. Also segmentMoments, which gives the means and counts of the same pass too, for
// a program that wants them. Their plans fill `index`.
#include <cmath>

#include "core/error.h"
#include "dense/map.h"
#include "indexing/moments.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/segments.h"

namespace strew {
namespace {

using enum Attr;

constexpr size_t kMaskSlot = 2;

double CorrectionOf(const Attrs& attrs) {
  const double correction = attrs.Number(kCorrection, 1);
  if (!std::isfinite(correction)) Fail(Code::kArgument, "correction must be finite");
  return correction;
}

void PlanSegmentVariance(const Call& call, Plan& plan) {
  CorrectionOf(call.attrs);
  plan.shape() = AddressStatistic(call, kMaskSlot, plan);
}

void PlanSegmentMoments(const Call& call, Plan& plan) {
  PlanSegmentVariance(call, plan);
  plan.shape(1) = plan.shape();
  plan.shape(2) = {plan.shape()[0]};
}

void RunSegmentMoments(const Call& call, const Plan& plan, Tensor* outputs) {
  RowStream ids(call[1], "ids", plan.index, call.attrs.bounds(), call.Optional(kMaskSlot));
  const Moments moments = MomentsOf(call[0], ids, CorrectionOf(call.attrs), plan.dtype());
  outputs[0].storage = Cast(moments.variances, plan.dtype()).storage;
  if (plan.outputs.size() == 1) return;
  outputs[1].storage = Cast(moments.means, plan.dtype()).storage;
  outputs[2].storage = moments.counts.storage;
}

constexpr std::initializer_list<Input> kInputs = {{"values"}, {"ids", Role::kIndices}, kMaskInput};

constexpr OpDef kOps[] = {
    {.name = "segmentVariance",
     .inputs = kInputs,
     .outputs = kResult<StatisticType>,
     .required = SetOf(kCount),
     .optional = SetOf(kBounds, kCorrection),
     .traits = Traits(Trait::kFindsMoments),
     .plan = PlanSegmentVariance,
     .run = RunSegmentMoments},
    {.name = "segmentMoments",
     .inputs = kInputs,
     .outputs = {{"variances", StatisticType}, {"means", StatisticType}, {"counts", Int32Type}},
     .required = SetOf(kCount),
     .optional = SetOf(kBounds, kCorrection),
     .traits = Traits(Trait::kInternal),
     .plan = PlanSegmentMoments,
     .run = RunSegmentMoments},
};

}  // namespace

OpTable SegmentVarianceOps() { return kOps; }

}  // namespace strew
