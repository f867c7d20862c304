// The pieces of dtype rules, plans and runs that several ops share.
#pragma once

#include <cstdint>

#include "dense/fill.h"
#include "ops/op.h"

namespace strew {

inline constexpr std::initializer_list<Input> kOnlyX = {{"x"}};
inline constexpr std::initializer_list<Input> kTwoOperands = {{"x", Role::kOperand},
                                                              {"y", Role::kOperand}};

DType FirstInputType(const Call& call);
// That of the first input, or float32 if that is no float.
DType FractionalType(const Call& call);
// The type that holds the first two inputs.
DType PromotedType(const Call& call);
// That of the first input, once the second has proved to be indices.
DType IndexedType(const Call& call);
// Likewise, where the second input is called `ids`.
DType SegmentedType(const Call& call);
DType Int32Type(const Call& call);

void RequireFloat(DType dtype, const char* name);
DType RefuseBool(DType dtype);

// The least float32 or float64 that is above 0 and not subnormal.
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

// Makes the attribute `attr` the first output's shape, and returns it.
const Shape& TakeOutputShape(const Call& call, Attr attr, Plan& plan);

void PlanSameShape(const Call& call, Plan& plan);
// Likewise, and fills `split` around AxisOrLast.
void PlanAlongAxis(const Call& call, Plan& plan);
// Fills `walks[0]`, over the output, with one operand for each input.
void PlanBroadcast(const Call& call, Plan& plan);

// The first input, with the result's shape and dtype.
InstructionId ConversionFormula(const Call& call, const Plan& plan, Formula& formula);
// The formula of `op` on the first two inputs.
InstructionId BinaryFormula(Binary op, const Call& call, const Plan& plan, Formula& formula,
                            bool swaps = false);
template <Binary kOp, bool kSwaps = false>
InstructionId BinaryFormulaOf(const Call& call, const Plan& plan, Formula& formula) {
  return BinaryFormula(kOp, call, plan, formula, kSwaps);
}

// The attribute `paddingIndex` as one of `rows`, which may be kUnknown; kSkipped if it is absent.
uint32_t PaddingOf(const Attrs& attrs, int64_t rows);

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
