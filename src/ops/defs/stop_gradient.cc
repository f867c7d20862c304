// stopGradient: a view of its input. It has no gradient rule, so no gradient flows through it.
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

constexpr OpDef kOps[] = {ViewOp("stopGradient", PlanSameShape)};

}  // namespace

OpTable StopGradientOps() { return kOps; }

}  // namespace strew
