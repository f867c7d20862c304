// Ops that rearrange elements. transpose, slice and sliceGrad fill `walks[0]`, whose operand 0
// moves through the whole tensor from `offset` and operand 1 through the dense part; concat fills
// `split`.
#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/threads.h"
#include "kernels/copy.h"
#include "ops/fill.h"
#include "ops/map.h"
#include "ops/op.h"

namespace strew {
namespace {

using enum Attr;

// Copies along `walk`, from its operand `from` to the other one.
void CopyStrided(Walk walk, int from, const uint8_t* source, uint8_t* out, size_t size) {
  if (walk.Count() == 0) return;
  const int to = 1 - from;
  size_t item_bytes = size;
  if (walk.strides[0][walk.rank - 1] == 1 && walk.strides[1][walk.rank - 1] == 1) {
    item_bytes *= walk.dims[--walk.rank];
  }
  // The kernel takes two axes: the last, and the one along which the source lies closest together.
  const auto take = [&](int axis) {
    if (axis < 0) return CopyAxis{1, 0, 0};
    return CopyAxis{std::exchange(walk.dims[axis], 1), walk.strides[from][axis] * size,
                    walk.strides[to][axis] * size};
  };
  int nearest = walk.rank - 2;
  for (int axis = 0; axis < walk.rank - 2; ++axis) {
    if (walk.strides[from][axis] < walk.strides[from][nearest]) nearest = axis;
  }
  const CopyAxis columns = take(walk.rank - 1);
  const CopyAxis rows = take(nearest);
  const auto copy_planes = [&](size_t begin, size_t end) {
    WalkCursor cursor(walk, walk.rank, begin);
    for (size_t plane = begin; plane < end; ++plane, cursor.Advance()) {
      CopyPlane(out + static_cast<ptrdiff_t>(cursor.offset(to) * size),
                source + static_cast<ptrdiff_t>(cursor.offset(from) * size), rows, columns,
                item_bytes);
    }
  };
  ParallelFor(walk.Count(), uint64_t{rows.count} * columns.count * item_bytes, copy_planes);
}

void FinishWalk(const Shape& part, Plan& plan) {
  plan.walks[0].Follow(1, part);
  plan.walks[0].Merge();
}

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
    plan.shapes[0].Append(input[axis]);
    strides[position] = input.Count(axis + 1);
  }
  if (perm.rank() != input.rank() || seen + 1 != 1U << input.rank()) {
    Fail(Code::kShape, "perm is {}, but must name each axis of shape {} once", perm, input);
  }
  plan.walks[0] = Walk::Over(plan.shapes[0]);
  std::copy(strides, strides + kMaxRank, plan.walks[0].strides[0]);
  FinishWalk(plan.shapes[0], plan);
}

// Python's rule for one axis. Returns how many positions there are, and moves `begin` to the first.
int64_t ClampRange(int64_t size, int64_t& begin, int64_t end, int64_t step) {
  const int64_t least = step < 0 ? -1 : 0;
  const auto clamp = [&](int64_t at) {
    return std::clamp(at < 0 ? at + size : at, least, size + least);
  };
  begin = clamp(begin);
  const int64_t span = step < 0 ? begin - clamp(end) : clamp(end) - begin;
  return span > 0 ? (span - 1) / std::abs(step) + 1 : 0;
}

// Returns the shape of the part of `whole` that the attributes select.
Shape PlanRange(const Shape& whole, const Attrs& attrs, Plan& plan) {
  const Dims& begins = attrs.List(kBegin);
  const Dims& ends = attrs.List(kEnd);
  const int count = std::max(begins.rank(), ends.rank());
  const auto entry = [&](Attr list, int position, int64_t fallback) {
    if (!attrs.Has(list) || position >= attrs.List(list).rank()) return fallback;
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
  FinishWalk(part, plan);
  return part;
}

void PlanSlice(const Call& call, Plan& plan) {
  plan.shapes[0] = PlanRange(call[0].shape, call.attrs, plan);
}

void RunPart(const Call& call, const Plan& plan, Tensor* outputs) {
  const Walk& walk = plan.walks[0];
  if (walk.rank == 1 && walk.strides[0][0] == 1 && walk.dims[0] == call[0].size()) {
    outputs[0] = call[0].As(plan.shapes[0]);
    return;
  }
  const size_t size = SizeOf(plan.dtype);
  outputs[0] = AllocateOutput(plan);
  CopyStrided(walk, 0, call[0].data() + plan.offset * size, outputs[0].data(), size);
}

void PlanSliceGrad(const Call& call, Plan& plan) {
  const Shape& whole = plan.shapes[0] = call.attrs.List(kXShape);
  CheckShape(whole);
  if (const Shape part = PlanRange(whole, call.attrs, plan); !ShapesAgree(part, call[0].shape)) {
    Fail(Code::kShape, "dy has shape {}, but the slice has {}", call[0].shape, part);
  }
}

void RunSliceGrad(const Call& call, const Plan& plan, Tensor* outputs) {
  const size_t size = SizeOf(plan.dtype);
  outputs[0] = Filled(plan.dtype, plan.shapes[0], 0);
  CopyStrided(plan.walks[0], 1, call[0].data(), outputs[0].data() + plan.offset * size, size);
}

DType ConcatType(const Call& call) {
  // A float wins whatever the order, even over integers that do not promote with each other.
  DType dtype = DType::kBool;
  for (const Tensor* part : call.inputs) dtype = std::max(dtype, part->dtype);
  for (const Tensor* part : call.inputs) dtype = Promote(dtype, part->dtype);
  return dtype;
}

void PlanConcat(const Call& call, Plan& plan) {
  Shape& shape = plan.shapes[0] = call[0].shape;
  const int axis = NormalizeAxis(call.attrs.Integer(kAxis), shape);
  for (size_t slot = 1; slot < call.inputs.size(); ++slot) {
    const Shape& part = call[slot].shape;
    const int64_t length = std::exchange(shape[axis], kUnknown);
    if (!ShapesAgree(shape, part)) {
      Fail(Code::kShape, "list[{}] has shape {}, but may differ from list[0], {}, only on axis {}",
           slot, part, call[0].shape, axis);
    }
    for (int other = 0; other < shape.rank(); ++other)
      shape[other] = KnownOf(shape[other], part[other]);
    shape[axis] = length == kUnknown || part[axis] == kUnknown ? kUnknown : length + part[axis];
  }
  plan.split = SplitAt(shape, axis);
}

void RunConcat(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = AllocateOutput(plan);
  if (outputs[0].size() == 0) return;
  const size_t outer = plan.split.outer;
  const size_t out_bytes = outputs[0].bytes() / outer;
  uint8_t* out = outputs[0].data();
  for (const Tensor* input : call.inputs) {
    const Tensor part = Cast(*input, plan.dtype);
    const size_t bytes = part.bytes() / outer;
    if (bytes > 0) CopyPlane(out, part.data(), {1, 0, 0}, {outer, bytes, out_bytes}, bytes);
    out += bytes;
  }
}

constexpr AttrSet kRange = SetOf(kBegin, kEnd);
constexpr AttrSet kRangeOptions = SetOf(kAxes, kSteps);

constexpr OpDef kOps[] = {
    {"transpose", "x", 0, SetOf(kPerm), FirstInputType, PlanTranspose, RunPart},
    {"slice", "x", kRange, kRangeOptions, FirstInputType, PlanSlice, RunPart},
    {"sliceGrad", "dy", kRange | SetOf(kXShape), kRangeOptions, FirstInputType, PlanSliceGrad,
     RunSliceGrad},
    {"concat", "list*", 0, SetOf(kAxis), ConcatType, PlanConcat, RunConcat},
};

}  // namespace

std::span<const OpDef> LayoutOps() { return kOps; }

}  // namespace strew
