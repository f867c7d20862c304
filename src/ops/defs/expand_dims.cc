// expandDims: a view with new axes of size 1.
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

constexpr OpDef kOps[] = {ViewOp("expandDims", PlanNewAxes, SetOf(Attr::kAxes))};

}  // namespace

OpTable ExpandDimsOps() { return kOps; }

}  // namespace strew
