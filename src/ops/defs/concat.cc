// concat and stack, which differ only in their shapes. Plans fill `split`.
#include <algorithm>
#include <utility>

#include "core/error.h"
#include "dense/map.h"
#include "kernels/copy.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "regions/columns.h"

namespace strew {
namespace {

using enum Attr;

DType ConcatType(const Call& call) {
  // Start from the highest dtype, so that the order of the parts does not matter. Otherwise int64
  // and uint64 would fail to promote even when a later part is a float, which holds both.
  DType dtype = DType::kBool;
  for (const Tensor* part : call.inputs) dtype = std::max(dtype, part->dtype);
  for (const Tensor* part : call.inputs) dtype = Promote(dtype, part->dtype);
  return dtype;
}

// The shape that a part must have in common with the others. With `skipsEmpty`, a part of length 0
// on the axis may have any other sizes, and so may a part whose length is not known yet.
Shape BindingShape(const Call& call, size_t slot, int axis) {
  Shape shape = call[slot].shape;
  if (!call.attrs.Flag(kSkipsEmpty) || shape.rank() != call[0].rank() || shape[axis] > 0)
    return shape;
  for (int other = 0; other < shape.rank(); ++other) {
    if (other != axis) shape[other] = kUnknown;
  }
  return shape;
}

// Fills in the sizes that BindingShape left unknown in every part. A run takes them from the first
// part that is not empty, or else from the very first. So a size is known if the first part shares
// it with all those that may not be empty.
void InferFromSkippable(const Call& call, int axis, Shape& shape) {
  for (int other = 0; other < shape.rank(); ++other) {
    const int64_t size = call[0].shape[other];
    const auto agrees = [&](const Tensor* part) {
      return part->shape[axis] == 0 || part->shape[other] == size;
    };
    if (other != axis && shape[other] == kUnknown && std::ranges::all_of(call.inputs, agrees))
      shape[other] = size;
  }
}

void PlanConcat(const Call& call, Plan& plan) {
  const int axis = NormalizeAxis(call.attrs.Integer(kAxis), call[0].shape);
  Shape& shape = plan.shape() = BindingShape(call, 0, axis);
  for (size_t slot = 1; slot < call.inputs.size(); ++slot) {
    const Shape part = BindingShape(call, slot, axis);
    const int64_t length = std::exchange(shape[axis], kUnknown);
    if (!ShapesAgree(shape, part)) {
      Fail(Code::kShape, "list[{}] has shape {}, but may differ from list[0], {}, only on axis {}",
           slot, call[slot].shape, call[0].shape, axis);
    }
    for (int other = 0; other < shape.rank(); ++other)
      shape[other] = KnownOf(shape[other], part[other]);
    shape[axis] = length == kUnknown || part[axis] == kUnknown ? kUnknown : length + part[axis];
  }
  if (call.attrs.Flag(kSkipsEmpty)) InferFromSkippable(call, axis, shape);
  plan.split = SplitAt(shape, axis);
}

void PlanStack(const Call& call, Plan& plan) {
  Shape each = call[0].shape;
  for (size_t slot = 1; slot < call.inputs.size(); ++slot) {
    const Shape& part = call[slot].shape;
    if (!ShapesAgree(each, part))
      Fail(Code::kShape, "list[{}] has shape {}, but those before it have {}", slot, part, each);
    for (int axis = 0; axis < each.rank(); ++axis) each[axis] = KnownOf(each[axis], part[axis]);
  }
  const int64_t wanted = call.attrs.Integer(kAxis);
  const int rank = each.rank() + 1;
  if (wanted < -rank || wanted >= rank)
    Fail(Code::kShape, "axis is {}, but the result has rank {}", wanted, rank);
  const auto axis = static_cast<int>(wanted < 0 ? wanted + rank : wanted);
  plan.shape().Append(each, 0, axis);
  plan.shape().Append(static_cast<int64_t>(call.inputs.size()));
  plan.shape().Append(each, axis);
  plan.split = SplitAt(plan.shape(), axis);
}

void RunConcat(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0].Writable();
  if (outputs[0].size() == 0) return;
  const size_t outer = plan.split.outer;
  const size_t out_bytes = outputs[0].bytes() / outer;
  uint8_t* out = outputs[0].data();
  for (const Tensor* input : call.inputs) {
    const Tensor part = Cast(*input, plan.dtype());
    const size_t bytes = part.bytes() / outer;
    if (bytes > 0) CopyPlane(out, part.data(), {1, 0, 0}, {outer, bytes, out_bytes}, bytes);
    out += bytes;
  }
}

InstructionId ConcatFormula(const Call& call, const Plan& plan, Formula& formula) {
  // Each part is copied several times. That pays for many parts only if they are narrow.
  constexpr size_t kMostWideParts = 4;
  const size_t rows = plan.split.outer;
  const bool is_narrow = plan.shape().Count() / rows <= kWidestNarrowRow;
  if (rows == 1 || (call.inputs.size() > kMostWideParts && !is_narrow)) return kNoInstruction;
  Array<InstructionId> parts;
  for (size_t slot = 0; slot < call.inputs.size(); ++slot)
    parts.push_back(formula.Cast(formula.ByRows(slot), plan.dtype()));
  return JoinColumns(formula, parts, rows);
}

constexpr OpDef kOps[] = {
    {.name = "concat",
     .inputs = {{"list", Role::kOperand, Arity::kRepeated}},
     .outputs = kResult<ConcatType>,
     .optional = SetOf(kAxis, kSkipsEmpty),
     .plan = PlanConcat,
     .run = RunConcat,
     .formula = ConcatFormula},
    {.name = "stack",
     .inputs = {{"list", Role::kOperand, Arity::kRepeated}},
     .outputs = kResult<ConcatType>,
     .optional = SetOf(kAxis),
     .plan = PlanStack,
     .run = RunConcat,
     .formula = ConcatFormula},
};

}  // namespace

OpTable ConcatOps() { return kOps; }

}  // namespace strew
