#include "graph/shape_ops.h"

#include <algorithm>

#include "core/error.h"
#include "ops/registry.h"
#include "ops/rules.h"

namespace strew {
namespace {

void PlanSqueeze(const Call& call, Plan& plan) {
  const Shape& shape = call[0].shape;
  const bool has_axes = call.attrs.Has(Attr::kAxes);
  // Any unknown size might turn out to be 1.
  plan.has_open_rank = !has_axes && !shape.IsKnown();
  if (plan.has_open_rank) return;
  const uint32_t mask = has_axes ? AxisMask(call.attrs.List(Attr::kAxes), shape.rank()) : 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (has_axes ? (mask >> axis & 1) == 0 : shape[axis] != 1) {
      plan.shape().Append(shape[axis]);
    } else if (!SizesAgree(shape[axis], 1)) {
      Fail(Code::kShape, "axis {} of shape {} cannot go, as its size is not 1", axis, shape);
    }
  }
}

// Reshapes to a matrix: the axes before `axis` become its rows, and the rest its columns.
void PlanFlatten(const Call& call, Plan& plan) {
  const Shape& shape = call[0].shape;
  const int64_t requested = call.attrs.Integer(Attr::kAxis);
  const int split = requested == shape.rank() ? shape.rank() : NormalizeAxis(requested, shape);
  plan.shape() = {1, 1};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    int64_t& size = plan.shape()[axis < split ? 0 : 1];
    size = size == kUnknown || shape[axis] == kUnknown ? kUnknown : size * shape[axis];
  }
}

void PlanShapeOf(const Call& call, Plan& plan) {
  plan.shape() = {call.attrs.List(Attr::kXShape).rank()};
}

void RunShapeOf(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  const Shape& shape = call.attrs.List(Attr::kXShape);
  std::copy(shape.begin(), shape.end(), outputs[0].Writable().data<int64_t>());
}

DType Int64Type(const Call& /*call*/) { return DType::kInt64; }

constexpr OpDef kShapeOps[] = {
    ViewOp("identity", PlanSameShape),
    ViewOp("squeeze", PlanSqueeze, 0, SetOf(Attr::kAxes)),
    ViewOp("unsqueeze", PlanNewAxes, SetOf(Attr::kAxes)),
    ViewOp("flatten", PlanFlatten, SetOf(Attr::kAxis)),
    {.name = "shapeOf",
     .inputs = {},
     .outputs = kResult<Int64Type>,
     .required = SetOf(Attr::kXShape),
     .plan = PlanShapeOf,
     .run = RunShapeOf},
};

}  // namespace

const OpDef* FindGraphOp(const char* name) {
  const OpDef* op = FindOp(name, kShapeOps);
  return op != nullptr ? op : FindOp(name);
}

}  // namespace strew
