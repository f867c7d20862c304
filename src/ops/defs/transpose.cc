// transpose. Its plan fills `walks[0]`, in the form that dense/strided.h takes.
#include <algorithm>

#include "core/error.h"
#include "dense/strided.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;

void PlanTranspose(const Call& call, Plan& plan) {
  const Shape& input = call[0].shape;
  Dims perm;
  for (int axis = input.rank() - 1; axis >= 0; --axis) perm.Append(axis);
  if (call.attrs.Has(kPerm)) perm = call.attrs.List(kPerm);

  uint32_t seen = 0;
  size_t strides[kMaxRank] = {};
  for (int position = 0; position < perm.rank(); ++position) {
    const int axis = NormalizeAxis(perm[position], input);
    seen |= 1U << axis;
    plan.shape().Append(input[axis]);
    strides[position] = input.Count(axis + 1);
  }
  if (perm.rank() != input.rank() || seen + 1 != 1U << input.rank()) {
    Fail(Code::kShape, "perm is {}, but must name each axis of shape {} once", perm, input);
  }
  plan.walks[0] = Walk::Over(plan.shape());
  std::copy(strides, strides + kMaxRank, plan.walks[0].strides[0]);
  FollowPart(plan.shape(), plan.walks[0]);
}

constexpr OpDef kOps[] = {
    {.name = "transpose",
     .inputs = {{"x"}},
     .outputs = kResult<FirstInputType>,
     .optional = SetOf(kPerm),
     .plan = PlanTranspose,
     .run = RunPart},
};

}  // namespace

OpTable TransposeOps() { return kOps; }

}  // namespace strew
