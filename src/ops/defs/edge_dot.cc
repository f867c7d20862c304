// For each edge, the dot product of the rows at its ends. Its plan fills `source` and `index`.
#include "dense/map.h"
#include "indexing/edge_block.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

DType EdgeDotType(const Call& call) { return Promote(call[0].dtype, call[2].dtype); }

void PlanEdgeDot(const Call& call, Plan& plan) {
  PlanEdgeEnds(call[0], call[1], call[2], call[3], plan);
  plan.shape() = call[1].shape;
}

void RunEdgeDot(const Call& call, const Plan& plan, Tensor* outputs) {
  EdgeBlock block(plan.source, call[1], plan.index, call[3], call.attrs.bounds(),
                  ComputeType(plan.dtype()));
  const Tensor dots = Tensor::Allocate(ComputeType(plan.dtype()), plan.shape());
  while (block.Next()) block.StoreDots(block.Sources(call[0]), block.Targets(call[2]), dots);
  outputs[0] = Cast(dots, plan.dtype());
}

constexpr OpDef kOps[] = {
    {.name = "edgeDot",
     .inputs = {{"a"}, {"from", Role::kIndices}, {"b"}, {"to", Role::kIndices}},
     .outputs = kResult<EdgeDotType>,
     .optional = SetOf(kBounds, kDeterministic),
     .traits = Traits(kInternal),
     .plan = PlanEdgeDot,
     .run = RunEdgeDot},
};

}  // namespace

OpTable EdgeDotOps() { return kOps; }

}  // namespace strew
