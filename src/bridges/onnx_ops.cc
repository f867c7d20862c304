#include "bridges/onnx_ops.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/error.h"
#include "dense/map.h"
#include "dense/strided.h"
#include "ops/registry.h"
#include "ops/rules.h"
#include "ops/run.h"

namespace strew {
namespace {

using enum Attr;
using enum DType;

constexpr std::initializer_list<Input> kRangeInputs = {{"start"}, {"limit"}, {"delta"}};

DType RangeLengthType(const Call& call) {
  RefuseBool(call[0].dtype);
  return kInt64;
}

void PlanRangeLength(const Call& call, Plan& /*plan*/) {
  for (const Tensor* input : call.inputs) {
    if (input->shape.IsKnown() && input->size() != 1) {
      Fail(Code::kShape, "start, limit and delta must be scalars, but one has shape {}",
           input->shape);
    }
  }
}

double NumberIn(const Tensor& scalar) { return *Cast(scalar, kFloat64).data<double>(); }

// The span is rounded to float32 unless that overflows, as in onnxruntime.
double FloatRangeLength(const Call& call) {
  double span = NumberIn(call[1]) - NumberIn(call[0]);
  if (call[0].dtype != kFloat64 && std::abs(span) < 0x1.fffffep127) span = static_cast<float>(span);
  return std::ceil(span / NumberIn(call[2]));
}

// A span can pass the range of int64, but not that of uint64.
double IntegerRangeLength(const Call& call) {
  const auto bits = [&](int slot) { return *Cast(call[slot], kInt64).data<uint64_t>(); };
  const bool descends = NumberIn(call[2]) < 0;
  const uint64_t bias = IsSignedInteger(call[0].dtype) ? uint64_t{1} << 63 : 0;
  const uint64_t low = bits(descends ? 1 : 0) + bias;
  const uint64_t high = bits(descends ? 0 : 1) + bias;
  const uint64_t length =
      low < high ? (high - low - 1) / (descends ? 0 - bits(2) : bits(2)) + 1 : 0;
  return static_cast<double>(length);
}

void RunRangeLength(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  if (NumberIn(call[2]) == 0) Fail(Code::kArgument, "delta is 0, so the range has no end");
  const double length = IsFloat(call[0].dtype) ? FloatRangeLength(call) : IntegerRangeLength(call);
  if (std::isnan(length)) Fail(Code::kArgument, "(limit - start) / delta is NaN");
  Fill(outputs[0].Writable(), ElementOf(std::max(length, 0.0), kInt64));
}

// Uses the plan of `sum`, which has the same shape and accepts empty axes.
template <Reduce kReduction>
void PlanReduction(const Call& call, Plan& plan) {
  FindOp("sum")->plan(call, plan);
  plan.reduce = kReduction;
}

void RunExtreme(const Call& call, const Plan& plan, Tensor* outputs) {
  if (call[0].size() == 0)
    return Fill(outputs[0].Writable(), IdentityOf(plan.reduce, plan.dtype()));
  static const auto run = FindOp("max")->run;
  run(call, plan, outputs);
}

int64_t AsSize(size_t count) { return static_cast<int64_t>(count); }

// Reduces one axis at a time, by scattering all its slices onto one with `prod`.
void RunProduct(const Call& call, const Plan& plan, Tensor* outputs) {
  Tensor x = Cast(call[0], WideComputeType(plan.dtype()));
  const auto reduce = [&](int axis) {
    const Tensor zeros = Filled(kInt32, {x.shape[axis]}, 0);
    Shape kept = x.shape;
    kept[axis] = 1;
    const Tensor ones = Filled(x.dtype, kept, IdentityOf(Reduce::kProd, x.dtype));
    x = Invoke("scatter", {&ones, &zeros, &x},
               Attrs().Set(kAxis, axis).Set(kReduce, Reduce::kProd));
  };
  for (const int64_t axis : call.attrs.List(kAxes)) reduce(NormalizeAxis(axis, x.shape));
  for (int axis = 0; !call.attrs.Has(kAxes) && axis < x.rank(); ++axis) reduce(axis);
  outputs[0] = Cast(x, plan.dtype()).As(plan.shape());
}

// No vector instruction gives an exact remainder.
void RemainderLoop(void* out, const MapSource* sources, size_t count) {
  const auto read = [&](int slot, size_t at) {
    return reinterpret_cast<const double*>(sources[slot].data)[at * sources[slot].step];
  };
  for (size_t at = 0; at < count; ++at) {
    static_cast<double*>(out)[at] = std::fmod(read(0, at), read(1, at));
  }
}

void RunRemainder(const Call& call, const Plan& plan, Tensor* outputs) {
  const MapInput inputs[] = {{&call[0], kFloat64}, {&call[1], kFloat64}};
  Map(plan.walks[0], inputs, RemainderLoop, kFloat64, outputs[0].Writable());
}

void PlanAlong(const Call& call, Plan& plan) {
  Shape& shape = plan.shape() = call[0].shape;
  if (shape.rank() != 1) return;
  const Shape& like = call.attrs.List(kXShape);
  const int64_t requested = call.attrs.Integer(kAxis);
  // A single number applies to the whole tensor, which then need not have that axis.
  if (SizesAgree(shape[0], 1) && (requested >= like.rank() || requested < -like.rank())) {
    shape = {};
    return;
  }
  const int axis = NormalizeAxis(requested, like);
  while (shape.rank() < like.rank() - axis) shape.Append(1);
}

void PlanSliceOf(const Shape& whole, const Dims& begin, const Dims& end, const Dims& axes,
                 Plan& plan) {
  const Tensor x{whole, plan.dtype(), {}};
  const Tensor* const inputs[] = {&x};
  FindOp("slice")->plan(
      {inputs, Attrs().SetList(kBegin, begin).SetList(kEnd, end).SetList(kAxes, axes)}, plan);
}

void PlanPartBetween(const Call& call, int axis, int64_t begin, int64_t end, Plan& plan) {
  const bool is_known = begin != kUnknown && end != kUnknown;
  if (is_known && (begin < 0 || end < begin)) Fail(Code::kShape, "a part has a negative size");
  PlanSliceOf(call[0].shape, {begin}, {end}, {axis}, plan);
  plan.shape()[axis] = is_known ? end - begin : kUnknown;
}

void PlanPart(const Call& call, Plan& plan) {
  const Shape& whole = call[0].shape;
  const Dims& bounds = call.attrs.List(kShape);
  const int axis = NormalizeAxis(call.attrs.Integer(kAxis), whole);
  if (!SizesAgree(bounds[2], whole[axis]) || (bounds.IsKnown() && bounds[1] > bounds[2])) {
    Fail(Code::kShape, "the parts do not add up to axis {} of shape {}", axis, whole);
  }
  PlanPartBetween(call, axis, bounds[0], bounds[1], plan);
}

// The size of each of `count` equal parts of an axis. The last may be shorter.
int64_t EqualSize(int64_t length, int64_t count) { return (length + count - 1) / count; }

void PlanEqualPart(const Call& call, Plan& plan) {
  const int axis = NormalizeAxis(call.attrs.Integer(kAxis), call[0].shape);
  const int64_t length = call[0].shape[axis];
  if (length == kUnknown) return PlanSameShape(call, plan);
  const int64_t count = call.attrs.Integer(kCount);
  const int64_t each = EqualSize(length, count);
  const int64_t begin = call.attrs.Integer(kK) * each;
  PlanPartBetween(call, axis, begin, std::min(begin + each, length), plan);
}

void PlanEvenlyDivided(const Call& call, Plan& plan) {
  const Shape& shape = plan.shape() = call[0].shape;
  const int axis = NormalizeAxis(call.attrs.Integer(kAxis), shape);
  const int64_t count = call.attrs.Integer(kCount);
  if (shape[axis] != kUnknown && shape[axis] % count != 0) {
    Fail(Code::kShape, "axis {} of shape {} does not make {} equal parts", axis, shape, count);
  }
}

void PlanSplitSizes(const Call& call, Plan& plan) {
  const Shape& sizes = call[0].shape;
  const int64_t count = call.attrs.Integer(kCount);
  if (!ShapesAgree(sizes, {count}) && !ShapesAgree(sizes, {0})) {
    Fail(Code::kShape, "split has shape {}, but there are {} outputs", sizes, count);
  }
  plan.shape() = {count};
}

void RunSplitSizes(const Call& call, const Plan& plan, Tensor* outputs) {
  if (call[0].size() > 0) return RunView(call, plan, outputs);
  const Shape& whole = call.attrs.List(kXShape);
  const int64_t length = whole[NormalizeAxis(call.attrs.Integer(kAxis), whole)];
  const int64_t each = EqualSize(length, call.attrs.Integer(kCount));
  Fill(outputs[0].Writable(), ElementOf(static_cast<double>(each), plan.dtype()));
}

void PlanTile(const Call& call, Plan& plan) {
  const Dims& repeats = call.attrs.List(kShape);
  Shape& shape = plan.shape() = call[0].shape;
  if (repeats.rank() != shape.rank()) {
    Fail(Code::kShape, "repeats is {}, but needs one for each axis of shape {}", repeats, shape);
  }
  CheckShape(repeats);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const bool is_known = shape[axis] != kUnknown && repeats[axis] != kUnknown;
    shape[axis] = is_known ? shape[axis] * repeats[axis] : kUnknown;
  }
}

// From the last axis to the first, each run of elements is broadcast along a new axis before it.
void RunTile(const Call& call, const Plan& plan, Tensor* outputs) {
  Tensor x = plan.shape().Count() == 0 ? outputs[0].Writable() : call[0];
  for (int axis = x.rank() - 1; axis >= 0 && x.size() > 0; --axis) {
    const int64_t outer = AsSize(call[0].shape.Count(0, axis));
    x.shape = {outer, 1, AsSize(x.size()) / outer};
    Shape repeated = x.shape;
    repeated[1] = call.attrs.List(kShape)[axis];
    x = Invoke("broadcastTo", {&x}, Attrs().SetList(kShape, repeated));
  }
  outputs[0] = x.As(plan.shape());
}

// `walks[0]` and `offset` locate the part of the result that is copied from `x`.
void PlanPad(const Call& call, Plan& plan) {
  const Dims& before = call.attrs.List(kBegin);
  const Dims& after = call.attrs.List(kEnd);
  Shape shape = call[0].shape;
  Dims axes = call.attrs.List(kAxes);
  while (!call.attrs.Has(kAxes) && axes.rank() < shape.rank()) axes.Append(axes.rank());
  if (before.rank() != axes.rank() || after.rank() != axes.rank()) {
    Fail(Code::kShape, "pads needs two numbers for each of the axes {}", axes);
  }
  if (call[1].shape.IsKnown() && call[1].size() != 1) {
    Fail(Code::kShape, "constant_value has shape {}, but must be one number", call[1].shape);
  }
  Dims begin = before;
  Dims end = after;
  for (int at = 0; at < axes.rank(); ++at) {
    int64_t& size = shape[NormalizeAxis(axes[at], shape)];
    if (size == kUnknown) continue;
    size += before[at] + after[at];
    begin[at] = std::max<int64_t>(before[at], 0);
    end[at] = std::max(size - std::max<int64_t>(after[at], 0), begin[at]);
  }
  CheckShape(shape);
  PlanSliceOf(shape, begin, end, axes, plan);
  plan.shape() = shape;
}

void RunPad(const Call& call, const Plan& plan, Tensor* outputs) {
  Attrs cuts = call.attrs;
  Dims begin;
  Dims end;
  for (const int64_t pad : cuts.List(kBegin)) begin.Append(std::max<int64_t>(-pad, 0));
  for (const int64_t pad : cuts.List(kEnd)) end.Append(pad < 0 ? pad : kMaxDim);
  const Tensor kept = Invoke("slice", {&call[0]}, cuts.SetList(kBegin, begin).SetList(kEnd, end));
  const size_t size = SizeOf(plan.dtype());
  Element fill = 0;
  std::memcpy(&fill, call[1].data(), size);
  Fill(outputs[0].Writable(), fill);
  if (kept.size() == 0) return;
  CopyStrided(plan.walks[0], 1, kept.data(), outputs[0].data() + plan.offset * size, size);
}

constexpr std::initializer_list<Input> kPadInputs = {{"x"}, {"fill"}};

constexpr OpDef LikeInput(const char* name, AttrSet attrs, decltype(OpDef::plan) plan,
                          decltype(OpDef::run) run, std::initializer_list<Input> inputs = kOnlyX) {
  return {.name = name,
          .inputs = inputs,
          .outputs = kResult<FirstInputType>,
          .optional = attrs,
          .plan = plan,
          .run = run};
}

}  // namespace

constexpr OpDef kProduct =
    LikeInput("prod", SetOf(kAxes, kKeepDims), PlanReduction<Reduce::kProd>, RunProduct);
constexpr OpDef kFloatRemainder = LikeInput("fmod", 0, PlanBroadcast, RunRemainder, kTwoOperands);
constexpr OpDef kAlongAxis = ViewOp("alongAxis", PlanAlong, SetOf(kAxis, kXShape));
constexpr OpDef kPart = LikeInput("split", SetOf(kAxis, kShape), PlanPart, RunPart);
constexpr OpDef kEqualPart = LikeInput("split", SetOf(kAxis, kK, kCount), PlanEqualPart, RunPart);
constexpr OpDef kEvenlyDivided = ViewOp("split", PlanEvenlyDivided, SetOf(kCount), SetOf(kAxis));
constexpr OpDef kSplitSizes =
    LikeInput("splitSizes", SetOf(kAxis, kCount, kXShape), PlanSplitSizes, RunSplitSizes);
constexpr OpDef kTile = LikeInput("tile", SetOf(kShape), PlanTile, RunTile);
constexpr OpDef kPad = LikeInput("pad", SetOf(kBegin, kEnd, kAxes), PlanPad, RunPad, kPadInputs);

constexpr OpDef kRangeLength = {.name = "rangeLength",
                                .inputs = kRangeInputs,
                                .outputs = kResult<RangeLengthType>,
                                .plan = PlanRangeLength,
                                .run = RunRangeLength};

const OpDef& TwoWayBroadcast() {
  static OpDef expand = *FindOp("broadcastTo");
  expand.plan = [](const Call& call, Plan& plan) {
    Attrs attrs;
    CheckShape(call.attrs.List(kShape));
    attrs.SetList(kShape, Broadcast(call[0].shape, call.attrs.List(kShape)));
    FindOp("broadcastTo")->plan({call.inputs, attrs}, plan);
  };
  return expand;
}

const OpDef& ExtremeOrIdentity(const char* name) {
  static OpDef extremes[2];
  const bool is_max = std::strcmp(name, "max") == 0;
  OpDef& op = extremes[is_max ? 1 : 0] = *FindOp(name);
  op.plan = is_max ? PlanReduction<Reduce::kMax> : PlanReduction<Reduce::kMin>;
  op.run = RunExtreme;
  return op;
}

}  // namespace strew
