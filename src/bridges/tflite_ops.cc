#include "bridges/tflite_ops.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "dense/reduce.h"
#include "ops/registry.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;

// Each entry of begin, end and steps is a range, an index, a new axis or an ellipsis, as its bits
// in the masks say. This plans a plain `slice` of the ranges and indices, and then drops the
// indexed axes from the shape and inserts the new ones.
void PlanStridedSlice(const Call& call, Plan& plan) {
  const Shape& whole = call[0].shape;
  const Dims& begins = call.attrs.List(kBegin);
  const Dims& ends = call.attrs.List(kEnd);
  const Dims& steps = call.attrs.List(kSteps);
  const Dims& masks = call.attrs.List(kMasks);
  const int count = begins.rank();
  const uint32_t entries = (1U << count) - 1;
  const uint32_t ellipses = masks[kEllipsisMask] & entries;
  const uint32_t new_axes = masks[kNewAxisMask] & entries & ~ellipses;
  const int spare = whole.rank() - count + std::popcount(ellipses | new_axes);
  if (ends.rank() != count || steps.rank() != count || spare < 0 || std::popcount(ellipses) > 1) {
    Fail(Code::kShape, "begin {}, end {}, strides {} and the masks do not fit shape {}", begins,
         ends, steps, whole);
  }

  Dims axes;
  Dims firsts;
  Dims lasts;
  Dims strides;
  Dims sources;  // The input's axis behind each axis of the result, or -1 for a new one.
  int axis = 0;
  // The axes that no entry covers go where the ellipsis is, or else last.
  const uint32_t spare_at = ellipses != 0 ? ellipses : entries + 1;
  for (int at = 0; at <= count; ++at) {
    const auto has = [&](uint32_t mask) { return (mask >> at & 1) != 0; };
    for (int left = has(spare_at) ? spare : 0; left > 0; --left) sources.Append(axis++);
    if (has(new_axes)) sources.Append(-1);
    if (has(ellipses | new_axes | ~entries)) continue;

    const bool is_known = whole[axis] != kUnknown;
    const int64_t size = is_known ? whole[axis] : 0;
    int64_t step = steps[at];
    int64_t first = begins[at] < 0 ? begins[at] + size : begins[at];
    if (has(masks[kBeginMask])) first = step < 0 ? size - 1 : 0;
    int64_t last = ends[at];
    if (has(masks[kShrinkMask])) {
      if (is_known && (first < 0 || first >= size)) {
        Fail(Code::kIndex, "begin is {}, outside axis {} of size {}", begins[at], axis, size);
      }
      last = first + 1;
      step = 1;
    } else {
      sources.Append(axis);
      first = step < 0 ? std::min(first, size - 1) : std::clamp<int64_t>(first, 0, size);
      if (masks[kOffset] != 0) last += first;
      if (has(masks[kEndMask])) last = step < 0 ? -size - 1 : size;
      // Going backwards from before the first element selects nothing.
      if (first < 0) first = last = 0;
    }
    axes.Append(axis++);
    firsts.Append(first);
    lasts.Append(last);
    strides.Append(step);
  }

  Attrs attrs;
  attrs.SetList(kAxes, axes).SetList(kBegin, firsts).SetList(kEnd, lasts).SetList(kSteps, strides);
  FindOp("slice")->plan({call.inputs, attrs}, plan);
  Shape shape;
  for (const int64_t source : sources) {
    shape.Append(source < 0 ? 1 : plan.shape()[static_cast<int>(source)]);
  }
  plan.shape() = shape;
}

void RunIdsBelowCount(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  const Tensor& ids = outputs[0] = call[0];
  if (ids.size() == 0) return;
  const int64_t most = ReduceSplit(ids, {1, ids.size(), 1}, Reduce::kMax).IntegerAt(0);
  const int64_t count = CountOf(call.attrs);
  if (most >= count) Fail(Code::kIndex, "an id is {}, but there are {} segments", most, count);
}

}  // namespace

const OpDef& StridedSlice() {
  static OpDef op = *FindOp("slice");
  op.name = "stridedSlice";
  op.required |= SetOf(kMasks);
  op.traits = 0;
  op.plan = PlanStridedSlice;
  return op;
}

constexpr OpDef kIdsBelowCount = {.name = "checkIds",
                                  .inputs = kOnlyX,
                                  .outputs = kResult<FirstInputType>,
                                  .required = SetOf(kCount),
                                  .plan = PlanSameShape,
                                  .run = RunIdsBelowCount};

}  // namespace strew
