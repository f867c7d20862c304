#include "bridges/onnx_ops.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "dense/map.h"
#include "ops/registry.h"
#include "ops/rules.h"

namespace strew {
namespace {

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

// A sum has the same shape, and no quarrel with empty axes.
template <Reduce kExtreme>
void PlanExtreme(const Call& call, Plan& plan) {
  FindOp("sum")->plan(call, plan);
  plan.reduce = kExtreme;
}

void RunExtreme(const Call& call, const Plan& plan, Tensor* outputs) {
  if (call[0].size() == 0)
    return Fill(outputs[0].Writable(), IdentityOf(plan.reduce, plan.dtype()));
  static const auto run = FindOp("max")->run;
  run(call, plan, outputs);
}

}  // namespace

constexpr OpDef kRangeLength = {.name = "rangeLength",
                                .inputs = kRangeInputs,
                                .outputs = kResult<RangeLengthType>,
                                .plan = PlanRangeLength,
                                .run = RunRangeLength};

const OpDef& TwoWayBroadcast() {
  static OpDef expand = *FindOp("broadcastTo");
  expand.plan = [](const Call& call, Plan& plan) {
    Attrs attrs;
    CheckShape(call.attrs.List(Attr::kShape));
    attrs.SetList(Attr::kShape, Broadcast(call[0].shape, call.attrs.List(Attr::kShape)));
    FindOp("broadcastTo")->plan({call.inputs, attrs}, plan);
  };
  return expand;
}

const OpDef& ExtremeOrIdentity(std::string_view name) {
  static OpDef extremes[2];
  const bool is_max = name == "max";
  OpDef& op = extremes[is_max ? 1 : 0] = *FindOp(name);
  op.plan = is_max ? PlanExtreme<Reduce::kMax> : PlanExtreme<Reduce::kMin>;
  op.run = RunExtreme;
  return op;
}

}  // namespace strew
