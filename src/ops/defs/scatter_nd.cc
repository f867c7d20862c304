// scatterNd: adds the updates into a table of zeros. Its plan fills `index`.
#include "indexing/addressing.h"
#include "indexing/scatter_rows.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/scatters.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

DType ScatterNdType(const Call& call) {
  RequireIndices(call[0], "indices");
  return call[1].dtype;
}

void PlanScatterNd(const Call& call, Plan& plan) {
  const Shape& table = TakeOutputShape(call, kShape, plan);
  if (!HasKnownDepth(call[0].shape)) return;
  RequireUpdatesShape(call[1], AddressCoordinates(table, call[0].shape, 0, plan.index));
}

void RunScatterNd(const Call& call, const Plan& plan, Tensor* outputs) {
  ScatterByIndices({.source = call[1], .addressing = plan.index}, call[0], "indices",
                   call.attrs.bounds(), outputs[0].Writable());
}

constexpr OpDef kOps[] = {
    {.name = "scatterNd",
     .inputs = {{"indices", Role::kIndices}, {"updates"}},
     .outputs = kResult<ScatterNdType>,
     .required = SetOf(kShape),
     .optional = SetOf(kBounds, kDeterministic),
     .traits = Traits(kScatter, kShapeFromAttr),
     .plan = PlanScatterNd,
     .run = RunScatterNd,
     .formula = ScatterFormula<0, 1>},
};

}  // namespace

OpTable ScatterNdOps() { return kOps; }

}  // namespace strew
