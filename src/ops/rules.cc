#include "ops/rules.h"

#include <bit>
#include <cmath>

#include "core/error.h"
#include "dense/strided.h"
#include "indexing/addressing.h"

namespace strew {

using enum Attr;

DType FirstInputType(const Call& call) { return call[0].dtype; }

DType FractionalType(const Call& call) { return FloatType(call[0].dtype); }

DType PromotedType(const Call& call) { return Promote(call[0].dtype, call[1].dtype); }

DType IndexedType(const Call& call) {
  RequireIndices(call[1], "indices");
  return call[0].dtype;
}

DType SegmentedType(const Call& call) {
  RequireIndices(call[1], "ids");
  return call[0].dtype;
}

DType Int32Type(const Call& /*call*/) { return DType::kInt32; }

DType Float32Type(const Call& /*call*/) { return DType::kFloat32; }

void RequireFloat(DType dtype, const char* name) {
  if (!IsFloat(dtype)) Fail(Code::kDType, "{} needs a float dtype, but got {}", name, dtype);
}

DType RefuseBool(DType dtype) {
  if (dtype == DType::kBool)
    Fail(Code::kDType, "it is not defined for bool; cast to a number first");
  return dtype;
}

int64_t CountOf(const Attrs& attrs) {
  const int64_t count = attrs.Integer(kCount);
  if (count < 0) Fail(Code::kArgument, "count is {}, but must be at least 0", count);
  return count;
}

Element FillOf(const Attrs& attrs, DType dtype) {
  if (!attrs.Has(kFill)) return 0;
  const double value = attrs.Number(kFill);
  if (!IsInteger(dtype)) return ElementOf(value, dtype);

  // The integer is `value + remainder`, since a double cannot hold every 64-bit integer. Doubles
  // below 2^64 are at most 2048 apart, which bounds the remainder.
  const double remainder = attrs.Number(kFillRemainder);
  const double half = static_cast<double>(uint64_t{1} << (8 * SizeOf(dtype) - 1));
  const double least = IsSignedInteger(dtype) ? -half : 0;
  const double limit = least + 2 * half;
  const bool fits = (value > least || (value == least && remainder >= 0)) &&
                    (value < limit || (value == limit && remainder < 0));
  if (!fits || value != std::floor(value) || !(std::abs(remainder) <= 2048)) {
    Fail(Code::kDType, "fill must be an integer that {} can hold", dtype);
  }
  // If `value` was rounded up to `limit`, ElementOf saturates at `limit - 1`, so add the 1 back.
  return ElementOf(value, dtype) + (value == limit ? 1 : 0) +
         static_cast<Element>(static_cast<int64_t>(remainder));
}

Element SkipFillOf(const Attrs& attrs, DType dtype) {
  if (!attrs.Has(kFill)) return 0;
  const Element fill = FillOf(attrs, dtype);
  const double requested = attrs.Number(kFill);
  const auto stored = std::bit_cast<double>(ConvertElement(fill, dtype, DType::kFloat64));
  if (dtype == DType::kBool ? stored != requested : std::isinf(stored) && !std::isinf(requested))
    Fail(Code::kDType, "fill must be a value that {} can hold", dtype);
  return fill;
}

Reduce ReduceOf(const Attrs& attrs, Reduce fallback, DType dtype) {
  const Reduce reduce = attrs.Choice(Attr::kReduce, fallback);
  if (reduce == Reduce::kMean && !IsFloat(dtype)) {
    Fail(Code::kDType, "reduce 'mean' needs a float dtype, but got {}", dtype);
  }
  return reduce;
}

int AxisOrLast(const Call& call) {
  return NormalizeAxis(call.attrs.Integer(kAxis, -1), call[0].shape);
}

const Shape& TakeOutputShape(const Call& call, Attr attr, Plan& plan) {
  plan.shape() = call.attrs.List(attr);
  CheckShape(plan.shape());
  return plan.shape();
}

uint32_t AxisMask(const Dims& axes, int rank) {
  uint32_t mask = 0;
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank)
      Fail(Code::kShape, "there is no axis {} in a shape of rank {}", axis, rank);
    const uint32_t bit = uint32_t{1} << (axis < 0 ? axis + rank : axis);
    if ((mask & bit) != 0) Fail(Code::kShape, "{} names axis {} twice", axes, axis);
    mask |= bit;
  }
  return mask;
}

void PlanNewAxes(const Call& call, Plan& plan) {
  const Dims& axes = call.attrs.List(Attr::kAxes);
  const int rank = call[0].rank() + axes.rank();
  const uint32_t mask = AxisMask(axes, rank);
  for (int axis = 0, kept = 0; axis < rank; ++axis) {
    plan.shape().Append((mask >> axis & 1) != 0 ? 1 : call[0].shape[kept++]);
  }
}

void PlanSameShape(const Call& call, Plan& plan) { plan.shape() = call[0].shape; }

void PlanAlongAxis(const Call& call, Plan& plan) {
  plan.shape() = call[0].shape;
  plan.split = SplitAt(call[0].shape, AxisOrLast(call));
}

void PlanBroadcast(const Call& call, Plan& plan) {
  Shape& shape = plan.shape() = call[0].shape;
  for (const Tensor* input : call.inputs.subspan(1)) shape = Broadcast(shape, input->shape);
  plan.walks[0] = BroadcastWalk(shape, call.inputs);
}

InstructionId ConversionFormula(const Call& /*call*/, const Plan& plan, Formula& formula) {
  return formula.Broadcast(0, plan.shape(), plan.dtype());
}

InstructionId BinaryFormula(Binary op, const Call& call, const Plan& plan, Formula& formula,
                            bool swaps) {
  const size_t left = swaps ? 1 : 0;
  const size_t right = 1 - left;
  const TypedKernel chosen = ChooseKernel(op, call[left].dtype, call[right].dtype, plan.dtype());
  const InstructionId a = formula.Broadcast(left, plan.shape(), chosen.operands.a);
  const InstructionId b = formula.Broadcast(right, plan.shape(), chosen.operands.b);
  return formula.Cast(formula.Apply(op, chosen, a, b), plan.dtype());
}

uint32_t PaddingOf(const Attrs& attrs, int64_t rows) {
  if (!attrs.Has(kPaddingIndex) || rows == kUnknown) return kSkipped;
  const int64_t index = attrs.Integer(kPaddingIndex);
  if (index < -rows || index >= rows) {
    Fail(Code::kIndex, "paddingIndex is {}, but the table has {} rows", index, rows);
  }
  return static_cast<uint32_t>(index < 0 ? index + rows : index);
}

void RunPart(const Call& call, const Plan& plan, Tensor* outputs) {
  TakePart(call[0], plan.walks[0], plan.offset, outputs[0]);
}

void RunView(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  outputs[0].storage = call[0].storage;
}

}  // namespace strew
