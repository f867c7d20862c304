// unique: the distinct elements, or the distinct slices along an axis. Their number is known only
// at the run.
#include "dense/strided.h"
#include "indexing/distinct.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/run.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

void PlanUnique(const Call& call, Plan& plan) {
  const Shape& input = call[0].shape;
  plan.shape(0) = plan.shape(2) = {kUnknown};
  plan.shape(1) = input;
  if (!call.attrs.Has(kAxis)) return;
  const int axis = AxisOrLast(call);
  plan.shape(0) = input;
  plan.shape(0)[axis] = kUnknown;
  plan.shape(1) = {input[axis]};
}

void RunUnique(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  const bool has_axis = call.attrs.Has(kAxis);
  const Tensor x = has_axis ? call[0] : call[0].As({static_cast<int64_t>(call[0].size())});
  const auto [outer, length, inner] = SplitAt(x.shape, has_axis ? AxisOrLast(call) : 0);
  const Distinct distinct =
      FindDistinct(SwapAxes(x, 1, outer, length, inner), outputs[1].Writable());
  outputs[0] = Invoke("gather", {&x, &distinct.firsts}, call.attrs);
  outputs[2] = distinct.counts;
}

constexpr OpDef kOps[] = {
    {.name = "unique",
     .inputs = kOnlyX,
     .outputs = {{"values", FirstInputType}, {"inverse", Int32Type}, {"counts", Int32Type}},
     .optional = SetOf(kAxis),
     .traits = Traits(kShapeFromValues),
     .plan = PlanUnique,
     .run = RunUnique},
};

}  // namespace

OpTable UniqueOps() { return kOps; }

}  // namespace strew
