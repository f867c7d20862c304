#include "graph/shared_moments.h"

#include <algorithm>

#include "indexing/accumulators.h"
#include "ops/registry.h"

namespace strew {
namespace {

using enum Attr;

// Whether two steps read the same value in these slots, or both leave it out.
bool ReadSame(const Step& a, size_t a_slot, const Step& b, size_t b_slot) {
  const auto value_in = [](const Step& step, size_t slot) {
    return slot < step.inputs.size() ? step.inputs[slot].slot : kNone;
  };
  return value_in(a, a_slot) == value_in(b, b_slot);
}

// Whether `step`, whose ids are in `ids_slot` and are followed by its mask, has the same segments.
bool HasSegmentsOf(const Step& variance, const Step& step, size_t ids_slot) {
  return !step.note.on_gpu && ReadSame(variance, 1, step, ids_slot) &&
         ReadSame(variance, 2, step, ids_slot + 1) &&
         step.plan.index.rows == variance.plan.index.rows &&
         step.GetAttrs().bounds() == variance.GetAttrs().bounds();
}

// Wider rows are added in another order, so sharing the pass would change their last bits.
bool IsMeanOf(const Step& variance, const Step& step) {
  return step.def == FindOp("segmentReduce") && step.plan.reduce == Reduce::kMean &&
         !step.GetAttrs().Has(kFill) && !step.GetAttrs().Has(kDType) &&
         step.plan.index.width <= kWidestAccumulatedRow && ReadSame(variance, 0, step, 0) &&
         step.result().size() == variance.result().size() && HasSegmentsOf(variance, step, 1);
}

// A bincount of more ids than int32 holds has a check of its own.
bool IsCountOf(const Step& variance, const Step& step) {
  return step.def == FindOp("bincount") && step.plan.index.picks <= kMaxDim &&
         HasSegmentsOf(variance, step, 0);
}

void Share(StageBuilder& builder, size_t variance_at) {
  Steps& steps = builder.steps;
  const Shared<Step> variance = steps[variance_at];
  // The joint step takes the place of the first of its parts, so the values must exist by then.
  size_t first = variance_at;
  const Step* const producer = builder[variance->inputs[0].slot].producer;
  while (first > 0 && (producer == nullptr || steps[first - 1].get() != producer)) --first;

  size_t place = variance_at;
  const auto take = [&](bool (*is_part)(const Step&, const Step&)) {
    for (size_t at = first; at < steps.size(); ++at) {
      if (!steps[at] || !is_part(*variance, *steps[at])) continue;
      StageBuilder::Absorb(*variance, *steps[at]);
      place = std::min(place, at);
      const Port port = steps[at]->outputs[0];
      builder[port.slot].producer = variance.get();
      steps[at] = nullptr;
      return port;
    }
    return Port();
  };
  const Port parts[] = {take(IsMeanOf), take(IsCountOf)};
  if (parts[0].slot == kNone && parts[1].slot == kNone) return;
  StageBuilder::Become(*variance, "segmentMoments", Array<Port>(variance->inputs),
                       Attrs(variance->GetAttrs()));
  for (const Port& part : parts) {
    const Tensor& planned = variance->plan.outputs[variance->outputs.size()];
    variance->outputs.push_back(part.slot != kNone ? part : builder.AddSlot(*variance, planned));
  }
  steps[variance_at] = nullptr;
  steps[place] = variance;
}

}  // namespace

void ShareMoments(StageBuilder& builder) {
  for (size_t at = 0; at < builder.steps.size(); ++at) {
    const Shared<Step>& step = builder.steps[at];
    if (step && step->Is(Trait::kFindsMoments) && !step->note.on_gpu) Share(builder, at);
  }
  DropEmpty(builder.steps);
  builder.Recount();
}

}  // namespace strew
