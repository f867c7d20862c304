// norm: the Euclidean length along an axis. Its plan fills `split`.
#include "core/threads.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "dense/reduce.h"
#include "kernels/normalize.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum DType;

void PlanNorm(const Call& call, Plan& plan) {
  const Shape& input = call[0].shape;
  const int axis = AxisOrLast(call);
  plan.shape().Append(input, 0, axis);
  if (call.attrs.Flag(kKeepDims)) plan.shape().Append(1);
  plan.shape().Append(input, axis + 1);
  plan.split = SplitAt(input, axis);
}

// The lengths of float64 `x`, whose squares must be within range. The axis stays, with size 1.
Tensor LengthsAlong(int axis, const Tensor& x) {
  Tensor lengths = ReduceKeepingAxis(Combined(Binary::kMul, x, x), axis, Reduce::kSum);
  Transform(Unary::kSqrt, lengths, lengths);
  return lengths;
}

// LengthsAlong for any values. A line that is very large or very small is first multiplied by a
// power of two, which rounds nothing that matters.
Tensor ScaledLengthsAlong(int axis, const Tensor& x) {
  const Tensor scaled = Tensor::Allocate(kFloat64, x.shape);
  Transform(Unary::kAbs, x, scaled);
  const Tensor peaks = ReduceKeepingAxis(scaled, axis, Reduce::kMax);
  const auto number = [](double value) { return Filled(kFloat64, {}, ElementOf(value, kFloat64)); };
  const auto is_below = [&](double limit) { return Combined(Binary::kLess, peaks, number(limit)); };
  const Tensor scales = Selected(is_below(0x1p-400), number(0x1p600),
                                 Selected(is_below(0x1p400), number(1), number(0x1p-600)));
  Combine(Binary::kMul, x, scales, scaled);
  return Combined(Binary::kDiv, LengthsAlong(axis, scaled), scales);
}

void RunNorm(const Call& call, const Plan& plan, Tensor* outputs) {
  const Tensor& x = call[0];
  if (x.size() == 0) return Fill(outputs[0].Writable(), 0);
  Tensor lengths;
  if (x.dtype == kFloat64) {
    lengths = ScaledLengthsAlong(AxisOrLast(call), x);
  } else if (IsFloat(x.dtype) && plan.split.inner == 1) {
    const Tensor rows = Cast(x, kFloat32);
    const size_t width = plan.split.length;
    lengths = Tensor::Allocate(kFloat32, plan.shape());
    ParallelFor(plan.split.outer, uint64_t{width} * sizeof(float), [&](size_t begin, size_t end) {
      RowLengths(lengths.data<float>() + begin, rows.data<float>() + begin * width, end - begin,
                 width);
    });
  } else {
    lengths = LengthsAlong(AxisOrLast(call), Cast(x, kFloat64));
  }
  lengths.shape = plan.shape();
  outputs[0] = Cast(lengths, plan.dtype());
}

InstructionId NormFormula(const Call& call, const Plan& plan, Formula& formula) {
  if (call[0].dtype == kFloat64 || plan.split.outer == 1) return kNoInstruction;
  const InstructionId x = formula.Cast(formula.ByRows(0), kFloat64);
  const InstructionId squares = formula.Combine(Binary::kMul, x, x, kFloat64);
  const InstructionId sums = formula.ReduceRows(squares, plan.split, Reduce::kSum);
  return formula.Cast(formula.Transform(Unary::kSqrt, sums, kFloat64), plan.dtype());
}

constexpr OpDef kOps[] = {
    {.name = "norm",
     .inputs = kOnlyX,
     .outputs = kResult<FractionalType>,
     .optional = SetOf(kAxis, kKeepDims),
     .traits = Traits(Trait::kRowWise),
     .plan = PlanNorm,
     .run = RunNorm,
     .formula = NormFormula},
};

}  // namespace

OpTable NormOps() { return kOps; }

}  // namespace strew
