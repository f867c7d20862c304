// 0, 1, 2 and so on, in the shape of `x`.
#include "kernels/copy.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Trait;

void RunPositions(const Call& /*call*/, const Plan& /*plan*/, Tensor* outputs) {
  FillPositions(outputs[0].Writable().data<uint32_t>(), outputs[0].size());
}

constexpr OpDef kOps[] = {
    {.name = "positions",
     .inputs = {{"x"}},
     .outputs = kResult<Int32Type>,
     .traits = Traits(kIgnoresValues, kInternal),
     .plan = PlanSameShape,
     .run = RunPositions},
};

}  // namespace

OpTable PositionsOps() { return kOps; }

}  // namespace strew
