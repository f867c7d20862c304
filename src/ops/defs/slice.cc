// slice, and sliceGrad, which copies `dy` into the sliced part of a tensor of zeros. Their plans
// fill `offset` and `walks[0]`, in the form that dense/strided.h takes.
#include <algorithm>

#include "core/error.h"
#include "dense/strided.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "regions/columns.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

// Clamps a slice of one axis by ONNX's rule. That is Python's rule, except that a backward slice
// which starts before the first element starts at it. Returns the slice's length, and sets `begin`
// to its first position.
int64_t ClampRange(int64_t size, int64_t& begin, int64_t end, int64_t step) {
  if (size == 0) return begin = 0;
  const int64_t least = step < 0 ? -1 : 0;
  const auto clamp = [&](int64_t at) {
    return std::clamp(at < 0 ? at + size : at, least, size + least);
  };
  begin = std::max<int64_t>(clamp(begin), 0);
  const int64_t span = step < 0 ? begin - clamp(end) : clamp(end) - begin;
  return span > 0 ? (span - 1) / std::abs(step) + 1 : 0;
}

// Returns the shape of the part of `whole` that the attributes select.
Shape PlanRange(const Shape& whole, const Attrs& attrs, Plan& plan) {
  const Dims& begins = attrs.List(kBegin);
  const Dims& ends = attrs.List(kEnd);
  const int count = std::max(begins.rank(), ends.rank());
  const auto entry = [&](Attr list, int position, int64_t fallback) {
    if (position >= attrs.List(list).rank()) return fallback;
    return std::clamp(attrs.List(list)[position], -kMaxElements, kMaxElements);
  };
  if (count > whole.rank()) {
    Fail(Code::kShape, "begin {} and end {} are too long for shape {}", begins, ends, whole);
  }

  Shape part = whole;
  int64_t steps[kMaxRank] = {};
  for (int position = 0; position < count; ++position) {
    const int axis = NormalizeAxis(entry(kAxes, position, position), whole);
    if (steps[axis] != 0) Fail(Code::kShape, "axis {} is sliced twice", axis);
    steps[axis] = entry(kSteps, position, 1);
    if (steps[axis] == 0) Fail(Code::kArgument, "the step along axis {} is 0", axis);
    if (whole[axis] == kUnknown) continue;
    int64_t begin = entry(kBegin, position, 0);
    part[axis] = ClampRange(whole[axis], begin, entry(kEnd, position, kMaxDim), steps[axis]);
    plan.offset += static_cast<size_t>(begin) * whole.Count(axis + 1);
  }
  if (part.Count() == 0) plan.offset = 0;
  plan.walks[0] = Walk::Over(part);
  for (int axis = 0; axis < part.rank(); ++axis) {
    const auto step = static_cast<size_t>(steps[axis] == 0 ? 1 : steps[axis]);
    plan.walks[0].strides[0][axis] = step * whole.Count(axis + 1);
  }
  FollowPart(part, plan.walks[0]);
  return part;
}

void PlanSlice(const Call& call, Plan& plan) {
  plan.shape() = PlanRange(call[0].shape, call.attrs, plan);
}

void PlanSliceGrad(const Call& call, Plan& plan) {
  const Shape& whole = TakeOutputShape(call, kXShape, plan);
  if (const Shape part = PlanRange(whole, call.attrs, plan); !ShapesAgree(part, call[0].shape)) {
    Fail(Code::kShape, "dy has shape {}, but the slice has {}", call[0].shape, part);
  }
}

void RunSliceGrad(const Call& call, const Plan& plan, Tensor* outputs) {
  const size_t size = SizeOf(plan.dtype());
  Fill(outputs[0].Writable(), 0);
  CopyStrided(plan.walks[0], 1, call[0].data(), outputs[0].data() + plan.offset * size, size);
}

// The part as the same run of columns from every row of the whole, which has `size` elements. Its
// `count` is 0 if the part is anything else.
ColumnRange ColumnsOf(const Plan& plan, size_t size) {
  const Walk& walk = plan.walks[0];
  const size_t length = walk.strides[0][0];
  const size_t width = walk.Count(1, walk.rank);
  const bool has_runs = walk.rank == 1 || (walk.rank == 2 && walk.strides[0][1] == 1);
  if (!has_runs || uint64_t{walk.dims[0]} * length != size || plan.offset + width > length)
    return {};
  return {.first = plan.offset, .count = width, .stride = length};
}

InstructionId SliceFormula(const Call& call, const Plan& plan, Formula& formula) {
  const ColumnRange columns = ColumnsOf(plan, call[0].size());
  return columns.count > 0 ? TakeColumns(formula, formula.ByRows(0), columns) : kNoInstruction;
}

InstructionId SliceGradFormula(const Call& /*call*/, const Plan& plan, Formula& formula) {
  const ColumnRange columns = ColumnsOf(plan, plan.shape().Count());
  if (columns.count == 0 || columns.stride > kWidestNarrowRow) return kNoInstruction;
  return PadColumns(formula, formula.ByRows(0), columns);
}

constexpr OpDef kOps[] = {
    {.name = "slice",
     .inputs = {{"x"}},
     .outputs = kResult<FirstInputType>,
     .required = SetOf(kBegin),
     .optional = SetOf(kEnd, kAxes, kSteps),
     .traits = Traits(kMayPassThrough),
     .plan = PlanSlice,
     .run = RunPart,
     .formula = SliceFormula},
    {.name = "sliceGrad",
     .inputs = {{"dy"}},
     .outputs = kResult<FirstInputType>,
     .required = SetOf(kBegin, kXShape),
     .optional = SetOf(kEnd, kAxes, kSteps),
     .traits = Traits(kInternal),
     .plan = PlanSliceGrad,
     .run = RunSliceGrad,
     .formula = SliceGradFormula},
};

}  // namespace

OpTable SliceOps() { return kOps; }

}  // namespace strew
