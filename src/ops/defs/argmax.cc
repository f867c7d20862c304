// argmax. Short float32 rows have a kernel of their own. Otherwise it finds the maxima, marks the
// elements that equal them, and takes the first mark. Its plan fills `split`.
#include "core/error.h"
#include "core/threads.h"
#include "dense/elementwise.h"
#include "dense/reduce.h"
#include "kernels/reduce.h"
#include "kernels/short_axis.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

void PlanArgmax(const Call& call, Plan& plan) {
  const Shape& input = call[0].shape;
  const int axis = AxisOrLast(call);
  if (input[axis] == 0) {
    Fail(Code::kShape, "axis {} of shape {} is empty, so it has no largest value", axis, input);
  }
  plan.shape().Append(input, 0, axis);
  plan.shape().Append(input, axis + 1);
  plan.split = SplitAt(input, axis);
}

bool HasShortRows(const Call& call, const Plan& plan) {
  return call[0].dtype == DType::kFloat32 && plan.split.inner == 1 && IsShortAxis(plan.split);
}

void RunArgmax(const Call& call, const Plan& plan, Tensor* outputs) {
  const size_t length = plan.split.length;
  if (HasShortRows(call, plan)) {
    auto* const out = outputs[0].Writable().data<int32_t>();
    return ParallelFor(
        plan.split.outer, uint64_t{length} * sizeof(float), [&](size_t begin, size_t end) {
          ArgmaxOfRuns(out + begin, call[0].data<float>() + begin * length, end - begin, length);
        });
  }
  const Tensor maxima = ReduceKeepingAxis(call[0], AxisOrLast(call), Reduce::kMax);
  const Tensor hits = Combined(Binary::kSame, call[0], maxima);
  outputs[0].Writable();
  FindFirstSet(outputs[0].data<int32_t>(), hits.data(), plan.split.outer, length, plan.split.inner);
}

InstructionId ArgmaxFormula(const Call& call, const Plan& plan, Formula& formula) {
  InstructionId x = formula.ByRows(0);
  if (!HasShortRows(call, plan)) {
    const InstructionId maxima =
        formula.Repeat(formula.ReduceRows(x, plan.split, Reduce::kMax), plan.split);
    x = formula.Combine(Binary::kSame, x, maxima, DType::kBool);
  }
  Instruction argmax{Opcode::kArgmax, plan.dtype(), plan.shape().Count(), plan.split.outer};
  argmax.operands[0] = x;
  argmax.split = plan.split;
  return formula.Add(argmax);
}

constexpr OpDef kOps[] = {
    {.name = "argmax",
     .inputs = {{"x", Role::kExact}},
     .outputs = kResult<Int32Type>,
     .optional = SetOf(kAxis),
     .traits = Traits(kRowWise),
     .plan = PlanArgmax,
     .run = RunArgmax,
     .formula = ArgmaxFormula},
};

}  // namespace

OpTable ArgmaxOps() { return kOps; }

}  // namespace strew
