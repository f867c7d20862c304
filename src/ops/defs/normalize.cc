// normalize: divides by the Euclidean length along an axis. Its plan fills `split`.
#include "kernels/normalize.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/threads.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "dense/reduce.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

double EpsilonOf(const Call& call) { return call.attrs.Number(kEpsilon, 1e-12); }

// The smallest divisor. It is above 0 even if epsilon is 0, so that a row of zeros gives no NaN.
double LeastLength(const Call& call, DType dtype) {
  return std::max(EpsilonOf(call), LeastNormal(dtype));
}

void PlanNormalize(const Call& call, Plan& plan) {
  if (!std::isfinite(EpsilonOf(call)) || EpsilonOf(call) < 0) {
    Fail(Code::kArgument, "epsilon must be a finite number from 0 up");
  }
  PlanAlongAxis(call, plan);
}

// The general path. It first divides x by its largest magnitude, so that the squares can neither
// overflow nor underflow.
void NormalizeAlong(int axis, const Tensor& x, const Tensor& least, const Tensor& result) {
  Transform(Unary::kAbs, x, result);
  const Tensor peaks = ReduceKeepingAxis(result, axis, Reduce::kMax);
  Combine(Binary::kMax, peaks, least, peaks);
  Combine(Binary::kDiv, x, peaks, result);
  const Tensor lengths =
      ReduceKeepingAxis(Combined(Binary::kMul, result, result), axis, Reduce::kSum);
  Transform(Unary::kSqrt, lengths, lengths);
  Combine(Binary::kDiv, least, peaks, peaks);
  Combine(Binary::kMax, lengths, peaks, lengths);
  Combine(Binary::kDiv, result, lengths, result);
}

void RunNormalize(const Call& call, const Plan& plan, Tensor* outputs) {
  if (call[0].size() == 0) return static_cast<void>(outputs[0].Writable());
  const Tensor x = Cast(call[0], ComputeType(plan.dtype()));
  const Tensor result = Tensor::Allocate(x.dtype, x.shape);
  const double least = LeastLength(call, x.dtype);
  if (x.dtype == DType::kFloat32 && plan.split.inner == 1) {
    const size_t width = plan.split.length;
    ParallelFor(plan.split.outer, uint64_t{width} * sizeof(float), [&](size_t begin, size_t end) {
      NormalizeRows(result.data<float>() + begin * width, x.data<float>() + begin * width,
                    end - begin, width, least);
    });
  } else {
    NormalizeAlong(AxisOrLast(call), x, Filled(x.dtype, {}, ElementOf(least, x.dtype)), result);
  }
  outputs[0] = Cast(result, plan.dtype());
}

InstructionId NormalizeFormula(const Call& call, const Plan& plan, Formula& formula) {
  const DType dtype = ComputeType(plan.dtype());
  if (dtype != DType::kFloat32 || plan.split.inner > 1) return kNoInstruction;
  Instruction normalize{Opcode::kNormalize, dtype, call[0].size(), plan.split.outer};
  normalize.operands[0] = formula.Cast(formula.ByRows(0), dtype);
  normalize.split = plan.split;
  normalize.least_norm = LeastLength(call, dtype);
  return formula.Cast(formula.Add(normalize), plan.dtype());
}

constexpr OpDef kOps[] = {
    {.name = "normalize",
     .inputs = kOnlyX,
     .outputs = kResult<FractionalType>,
     .optional = SetOf(kAxis, kEpsilon),
     .traits = Traits(kRowWise),
     .plan = PlanNormalize,
     .run = RunNormalize,
     .formula = NormalizeFormula},
};

}  // namespace

OpTable NormalizeOps() { return kOps; }

}  // namespace strew
