// Dtype rules, checks, plans and formulas that several ops share.
#pragma once

#include <cstdint>

#include "dense/elementwise.h"
#include "dense/fill.h"
#include "ops/op.h"

namespace strew {

inline constexpr std::initializer_list<Input> kOnlyX = {{"x"}};
inline constexpr std::initializer_list<Input> kTwoOperands = {{"x", Role::kOperand},
                                                              {"y", Role::kOperand}};

DType FirstInputType(const Call& call);
// The first input's dtype if that is a float, and otherwise float32.
DType FractionalType(const Call& call);
// The promotion of the first two inputs' dtypes.
DType PromotedType(const Call& call);
// The first input's dtype. It also checks that the second input, `indices`, holds integers.
DType IndexedType(const Call& call);
// The same, for an op whose second input is called `ids`.
DType SegmentedType(const Call& call);
DType Int32Type(const Call& call);
DType Float32Type(const Call& call);

void RequireFloat(DType dtype, const char* name);
DType RefuseBool(DType dtype);

// The smallest positive float32 or float64 that is not subnormal.
constexpr double LeastNormal(DType dtype) {
  return dtype == DType::kFloat32 ? 0x1p-126 : 0x1p-1022;
}

// The attribute `count`; fails if it is negative.
int64_t CountOf(const Attrs& attrs);
// The attribute `fill`; fails where an integer dtype cannot hold it.
Element FillOf(const Attrs& attrs, DType dtype);
// The attribute `fill` of a gather: what a skipped index gives. It must come back as it was given,
// apart from a float's rounding, so it also fails where it would turn into `true` or an infinity.
Element SkipFillOf(const Attrs& attrs, DType dtype);
// The attribute `reduce`; fails for a mean of integers.
Reduce ReduceOf(const Attrs& attrs, Reduce fallback, DType dtype);
// The attribute `axis` of the first input, by default its last.
int AxisOrLast(const Call& call);

// A mask with a bit for each of `axes`. Fails unless they are distinct axes of a shape of `rank`.
uint32_t AxisMask(const Dims& axes, int rank);

// Makes the attribute `attr` the first output's shape, and returns it.
const Shape& TakeOutputShape(const Call& call, Attr attr, Plan& plan);

void PlanSameShape(const Call& call, Plan& plan);
// The output has the first input's shape, with a 1 at each position in the attribute `axes`.
void PlanNewAxes(const Call& call, Plan& plan);
// The output has the first input's shape. Also fills `split` around the axis of AxisOrLast.
void PlanAlongAxis(const Call& call, Plan& plan);
// The output has the inputs' broadcast shape. Fills `walks[0]` with a walk over the output, whose
// operands are the inputs.
void PlanBroadcast(const Call& call, Plan& plan);

// The formula of an op that only broadcasts or casts its first input.
InstructionId ConversionFormula(const Call& call, const Plan& plan, Formula& formula);
// The formula of `op` on the first two inputs.
InstructionId BinaryFormula(Binary op, const Call& call, const Plan& plan, Formula& formula,
                            bool swaps = false);
template <Binary kOp, bool kSwaps = false>
InstructionId BinaryFormulaOf(const Call& call, const Plan& plan, Formula& formula) {
  return BinaryFormula(kOp, call, plan, formula, kSwaps);
}

// The attribute `paddingIndex` as a row number, checked against `rows`. Gives kSkipped if the
// attribute is absent, or `rows` is kUnknown.
uint32_t PaddingOf(const Attrs& attrs, int64_t rows);

// Applies `kOp` to the first two inputs, after PlanBroadcast.
template <Binary kOp>
void RunBinary(const Call& call, const Plan& plan, Tensor* outputs) {
  MapBinary(kOp, plan.walks[0], call[0], call[1], outputs[0].Writable());
}

// Takes the part of the first input that the plan's `walks[0]` and `offset` describe.
void RunPart(const Call& call, const Plan& plan, Tensor* outputs);

// The run of every op with Trait::kView.
void RunView(const Call& call, const Plan& plan, Tensor* outputs);

constexpr OpDef ViewOp(const char* name, decltype(OpDef::plan) plan, AttrSet required = 0,
                       AttrSet optional = 0) {
  return {.name = name,
          .inputs = kOnlyX,
          .outputs = kResult<FirstInputType>,
          .required = required,
          .optional = optional,
          .traits = Traits(Trait::kView),
          .plan = plan,
          .run = RunView};
}

}  // namespace strew
