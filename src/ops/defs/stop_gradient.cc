// A view that has no gradient rule.
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

constexpr OpDef kOps[] = {ViewOp("stopGradient", PlanSameShape)};

}  // namespace

OpTable StopGradientOps() { return kOps; }

}  // namespace strew
