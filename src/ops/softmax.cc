// Ops that start from the maximum along an axis. Plans fill `split`.
#include "core/error.h"
#include "kernels/fold.h"
#include "ops/arithmetic.h"
#include "ops/map.h"
#include "ops/op.h"
#include "ops/reduce.h"

namespace strew {
namespace {

using enum Attr;

int AxisOf(const Call& call) { return NormalizeAxis(call.attrs.Integer(kAxis, -1), call[0].shape); }

// The reduction of `x` along the call's axis, shaped to broadcast against `x`.
Tensor Along(const Call& call, const Plan& plan, const Tensor& x, Reduce reduce) {
  Shape kept = x.shape;
  kept[AxisOf(call)] = 1;
  return ReduceSplit(x, plan.split, reduce).As(kept);
}

DType SoftmaxType(const Call& call) { return FloatType(call[0].dtype); }

void PlanSoftmax(const Call& call, Plan& plan) {
  plan.shapes[0] = call[0].shape;
  plan.split = SplitAt(call[0].shape, AxisOf(call));
}

Tensor Softmax(const Call& call, const Plan& plan, bool take_log) {
  const Tensor& x = call[0];
  if (x.size() == 0) return AllocateOutput(plan);  // Its other axes may be vast.
  const Tensor result = Tensor::Allocate(ComputeType(plan.dtype), x.shape);
  const Tensor peaks = Along(call, plan, x, Reduce::kMax);
  Combine(Binary::kSub, x, peaks, result);
  Transform(Unary::kExp, result, result);
  const Tensor totals = Along(call, plan, result, Reduce::kSum);
  if (take_log) {
    Transform(Unary::kLog, totals, totals);
    Combine(Binary::kSub, x, peaks, result);
  }
  Combine(take_log ? Binary::kSub : Binary::kDiv, result, totals, result);
  return Cast(result, plan.dtype);
}

void RunSoftmax(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = Softmax(call, plan, false);
}

void RunLogSoftmax(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = Softmax(call, plan, true);
}

DType ArgmaxType(const Call& /*call*/) { return DType::kInt32; }

void PlanArgmax(const Call& call, Plan& plan) {
  const Shape& input = call[0].shape;
  const int axis = AxisOf(call);
  if (input[axis] == 0) {
    Fail(Code::kShape, "axis {} of shape {} is empty, so it has no largest value", axis, input);
  }
  plan.shapes[0].Append(input, 0, axis);
  plan.shapes[0].Append(input, axis + 1);
  plan.split = SplitAt(input, axis);
}

void RunArgmax(const Call& call, const Plan& plan, Tensor* outputs) {
  const Tensor hits = Combined(Binary::kSame, call[0], Along(call, plan, call[0], Reduce::kMax));
  outputs[0] = AllocateOutput(plan);
  FindFirstSet(outputs[0].data<int32_t>(), hits.data(), plan.split.outer, plan.split.length,
               plan.split.inner);
}

constexpr OpDef kOps[] = {
    {"softmax", "x", 0, SetOf(kAxis), SoftmaxType, PlanSoftmax, RunSoftmax},
    {"logSoftmax", "x", 0, SetOf(kAxis), SoftmaxType, PlanSoftmax, RunLogSoftmax},
    {"argmax", "x", 0, SetOf(kAxis), ArgmaxType, PlanArgmax, RunArgmax},
};

}  // namespace

std::span<const OpDef> SoftmaxOps() { return kOps; }

}  // namespace strew
