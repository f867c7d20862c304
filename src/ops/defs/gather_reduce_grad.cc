// The gradients of gatherReduce under 'min', 'max' and 'prod'. Its plan fills `source`, `index`
// and `reduce`.
#include "core/error.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "indexing/addressing.h"
#include "indexing/edge_block.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

void PlanGatherReduceGrad(const Call& call, Plan& plan) {
  plan.reduce = ReduceOf(call.attrs, Reduce::kMax, plan.dtype());
  if (plan.reduce != Reduce::kMin && plan.reduce != Reduce::kMax && plan.reduce != Reduce::kProd) {
    Fail(Code::kArgument, "reduce must be min, max or prod");
  }
  PlanEdgeEnds(call[1], call[2], call[0], call[3], plan);
  RequireOnePerEdge(call.Optional(4), "weights", call[2].shape);
  plan.shape() = call[1].shape;
  plan.shape(1) = call[2].shape;
}

void RunGatherReduceGrad(const Call& call, const Plan& plan, Tensor* outputs) {
  const Tensor& dy = call[0];
  const Tensor& x = call[1];
  const DType dtype = ComputeType(plan.dtype());
  const bool is_product = plan.reduce == Reduce::kProd;
  const Tensor weights = call.Optional(4) != nullptr ? Cast(call[4], dtype) : Tensor{};
  const Tensor zero = Filled(dtype, {}, 0);
  EdgeBlock block(plan.source, call[2], plan.index, call[3], call.attrs.bounds(),
                  ComputeType(plan.dtype()));

  // The result is worked out again, since a float16 one is too coarse to find its ties by. For a
  // product, `result` leaves the zeros out and `ties` counts them.
  const Tensor result = Filled(dtype, dy.shape, IdentityOf(plan.reduce, dtype));
  const Tensor ties = Filled(dtype, dy.shape, 0);
  const auto tied = [&](const Tensor& values) {
    return Cast(Combined(Binary::kEqual, values, is_product ? zero : block.Targets(result)), dtype);
  };
  const auto factors = [&](const Tensor& values) {
    return is_product ? Combined(Binary::kAdd, values, tied(values)) : values;
  };
  while (block.Next()) {
    block.PutInTargets(factors(block.Weighted(block.Sources(x), weights)), plan.reduce, result);
  }
  while (block.Next()) {
    block.PutInTargets(tied(block.Weighted(block.Sources(x), weights)), Reduce::kSum, ties);
  }

  const Tensor each =
      is_product ? Combined(Binary::kMul, result, dy) : Tensor::Allocate(dtype, dy.shape);
  if (!is_product) Combine(Binary::kDiv, dy, ties, each);
  const Tensor dx = Filled(dtype, x.shape, 0);
  const Tensor dweights = Tensor::Allocate(dtype, plan.shape(1));
  while (block.Next()) {
    const Tensor rows = block.Sources(x);
    const Tensor values = block.Weighted(rows, weights);
    Tensor share = block.Targets(each);
    Tensor takes_part = tied(values);
    if (is_product) {
      Combine(Binary::kDiv, share, factors(values), share);
      takes_part = Combined(Binary::kEqual, takes_part, block.Targets(ties));
    }
    Combine(Binary::kMul, share, takes_part, share);
    block.StoreDots(share, rows, dweights);
    block.PutInSources(block.Weighted(share, weights), dx);
  }
  outputs[0] = Cast(dx, plan.dtype());
  outputs[1] = Cast(dweights, plan.dtype());
}

constexpr OpDef kOps[] = {
    {.name = "gatherReduceGrad",
     .inputs = {{"dy"},
                {"x"},
                {"from", Role::kIndices},
                {"to", Role::kIndices},
                {"weights", Role::kData, Arity::kOptional}},
     .outputs = {{"dx", FirstInputType}, {"dWeights", FirstInputType}},
     .required = SetOf(kReduce),
     .optional = SetOf(kBounds, kDeterministic),
     .traits = Traits(kInternal),
     .plan = PlanGatherReduceGrad,
     .run = RunGatherReduceGrad},
};

}  // namespace

OpTable GatherReduceGradOps() { return kOps; }

}  // namespace strew
