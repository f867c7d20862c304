// Reductions over axes. Plans fill `reduce`, and for each output one of `walks`: a walk over the
// input whose operand 0 is that output, so that the reduced axes are those with a stride of 0.
#include "ops/reduce.h"

#include "core/error.h"
#include "ops/arithmetic.h"
#include "ops/fill.h"
#include "ops/map.h"

namespace strew {
namespace {

using enum Attr;

Walk ReductionWalk(const Shape& input, const Shape& kept) {
  Walk walk = Walk::Over(input);
  walk.Follow(0, kept);
  walk.Merge();
  return walk;
}

// Takes the longest reduced axis first, which keeps what lies between the steps smallest.
Tensor ReduceWalk(const Tensor& x, Walk walk, Reduce reduce, DType dtype, const Shape& shape) {
  const bool is_mean = reduce == Reduce::kMean;
  if (x.size() == 0) return Filled(dtype, shape, is_mean ? ElementOf(__builtin_nan(""), dtype) : 0);
  Tensor result = x;
  for (;;) {
    int longest = -1;
    for (int axis = 0; axis < walk.rank; ++axis) {
      const size_t least = longest < 0 ? 1 : walk.dims[longest];
      if (walk.strides[0][axis] == 0 && walk.dims[axis] > least) longest = axis;
    }
    if (longest < 0) break;
    result = ReduceSplit(
        result, {walk.Count(0, longest), walk.dims[longest], walk.Count(longest + 1, walk.rank)},
        is_mean ? Reduce::kSum : reduce);
    walk.dims[longest] = 1;
  }
  result.shape = shape;
  if (const size_t count = x.size() / result.size(); is_mean && count > 1) {
    const Element divisor = ElementOf(static_cast<double>(count), result.dtype);
    Combine(Binary::kDiv, result, Filled(result.dtype, {}, divisor), result);
  }
  return Cast(result, dtype);
}

void PlanReduction(Reduce reduce, const Call& call, Plan& plan) {
  const Shape& input = call[0].shape;
  uint32_t reduced = ~0U;
  if (call.attrs.Has(kAxes)) {
    const Dims& axes = call.attrs.List(kAxes);
    reduced = 0;
    for (const int64_t axis : axes) {
      const uint32_t bit = 1U << NormalizeAxis(axis, input);
      if ((reduced & bit) != 0) Fail(Code::kShape, "axes {} names axis {} twice", axes, axis);
      reduced |= bit;
    }
  }
  Shape kept = input;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const bool is_reduced = (reduced >> axis & 1) != 0;
    if (is_reduced) kept[axis] = 1;
    if (is_reduced && input[axis] == 0 && (reduce == Reduce::kMin || reduce == Reduce::kMax)) {
      Fail(Code::kShape, "axis {} of shape {} is empty, so it has no extreme value", axis, input);
    }
    if (!is_reduced || call.attrs.Flag(kKeepDims)) plan.shapes[0].Append(kept[axis]);
  }
  plan.reduce = reduce;
  plan.walks[0] = ReductionWalk(input, kept);
}

template <Reduce kReduction>
void PlanReduction(const Call& call, Plan& plan) {
  PlanReduction(kReduction, call, plan);
}

void RunReduction(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = ReduceWalk(call[0], plan.walks[0], plan.reduce, plan.dtype, plan.shapes[0]);
}

DType SumType(const Call& call) {
  return call[0].dtype == DType::kBool ? DType::kInt32 : call[0].dtype;
}

DType MeanType(const Call& call) {
  RequireFloat(call[0].dtype, "x");
  return call[0].dtype;
}

DType AddGradType(const Call& call) {
  RequireFloat(call[0].dtype, "dy");
  return call[0].dtype;
}

void PlanAddGrad(const Call& call, Plan& plan) {
  const Shape& dy = call[0].shape;
  const Shape& x = plan.shapes[0] = call.attrs.List(kXShape);
  const Shape& y = plan.shapes[1] = call.attrs.List(kYShape);
  CheckShape(x);
  CheckShape(y);
  if (const Shape sum = Broadcast(x, y); !ShapesAgree(sum, dy)) {
    Fail(Code::kShape, "dy has shape {}, but the sum of shapes {} and {} has {}", dy, x, y, sum);
  }
  plan.walks[0] = ReductionWalk(dy, x);
  plan.walks[1] = ReductionWalk(dy, y);
}

void RunAddGrad(const Call& call, const Plan& plan, Tensor* outputs) {
  for (int i = 0; i < 2; ++i) {
    outputs[i] = ReduceWalk(call[0], plan.walks[i], Reduce::kSum, plan.dtype, plan.shapes[i]);
  }
}

constexpr AttrSet kOptions = SetOf(kAxes, kKeepDims);

constexpr OpDef kOps[] = {
    {"sum", "x", 0, kOptions, SumType, PlanReduction<Reduce::kSum>, RunReduction},
    {"mean", "x", 0, kOptions, MeanType, PlanReduction<Reduce::kMean>, RunReduction},
    {"max", "x", 0, kOptions, FirstInputType, PlanReduction<Reduce::kMax>, RunReduction},
    {"min", "x", 0, kOptions, FirstInputType, PlanReduction<Reduce::kMin>, RunReduction},
    {"addGrad", "dy", SetOf(kXShape, kYShape), 0, AddGradType, PlanAddGrad, RunAddGrad, 2},
};

}  // namespace

std::span<const OpDef> ReductionOps() { return kOps; }

}  // namespace strew
