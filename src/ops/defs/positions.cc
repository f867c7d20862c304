// positions: the numbers 0, 1, 2 and so on, in the shape of `x` or of the attribute `shape`. Unlike
// `arange`, it runs on the device of `x`.
#include "kernels/copy.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Trait;

void PlanPositions(const Call& call, Plan& plan) {
  plan.shape() = call.attrs.Has(Attr::kShape) ? call.attrs.List(Attr::kShape) : call[0].shape;
}

void RunPositions(const Call& /*call*/, const Plan& /*plan*/, Tensor* outputs) {
  FillPositions(outputs[0].Writable().data<uint32_t>(), outputs[0].size());
}

constexpr OpDef kOps[] = {
    {.name = "positions",
     .inputs = {{"x"}},
     .outputs = kResult<Int32Type>,
     .optional = SetOf(Attr::kShape),
     .traits = Traits(kIgnoresValues, kInternal),
     .plan = PlanPositions,
     .run = RunPositions},
};

}  // namespace

OpTable PositionsOps() { return kOps; }

}  // namespace strew
