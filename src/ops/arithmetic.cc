// Element-wise ops. Plans fill `walks[0]`, over the output, with one operand for each input.
#include "ops/arithmetic.h"

#include <cstring>
#include <utility>

#include "core/error.h"
#include "ops/map.h"
#include "ops/op.h"

namespace strew {
namespace {

using enum Attr;

Walk BroadcastWalk(const Shape& shape, std::span<const Tensor* const> operands) {
  Walk walk = Walk::Over(shape);
  int slot = 0;
  for (const Tensor* operand : operands) walk.Follow(slot++, operand->shape);
  walk.Merge();
  return walk;
}

void PlanBroadcast(const Call& call, Plan& plan) {
  Shape& shape = plan.shapes[0] = call[0].shape;
  for (const Tensor* input : call.inputs.subspan(1)) shape = Broadcast(shape, input->shape);
  plan.walks[0] = BroadcastWalk(shape, call.inputs);
}

void MapBinary(Binary op, const Walk& walk, const Tensor& a, const Tensor& b, const Tensor& out) {
  const bool compares = op >= Binary::kLess;
  const DType promoted = compares ? Promote(a.dtype, b.dtype) : out.dtype;
  const DType dtype = op == Binary::kDiv ? WideComputeType(promoted) : ComputeType(promoted);
  const MapInput inputs[] = {{&a, dtype}, {&b, dtype}};
  Map(walk, inputs, BinaryKernel(op, dtype), compares ? DType::kBool : dtype, out);
}

DType PromotedType(const Call& call) { return Promote(call[0].dtype, call[1].dtype); }

DType RefuseBool(DType dtype) {
  if (dtype == DType::kBool)
    Fail(Code::kDType, "it is not defined for bool; cast to a number first");
  return dtype;
}

DType NumericType(const Call& call) { return RefuseBool(PromotedType(call)); }

DType ComparedType(const Call& call) {
  PromotedType(call);
  return DType::kBool;
}

void RunBinary(Binary op, const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = AllocateOutput(plan);
  MapBinary(op, plan.walks[0], call[0], call[1], outputs[0]);
}

template <Binary kOp>
void RunBinary(const Call& call, const Plan& plan, Tensor* outputs) {
  RunBinary(kOp, call, plan, outputs);
}

void RunDiv(const Call& call, const Plan& plan, Tensor* outputs) {
  if (!IsFloat(plan.dtype) && plan.shapes[0].Count() > 0) {
    const Tensor flags = Cast(call[1], DType::kBool);
    if (const void* zero = std::memchr(flags.data(), 0, flags.size())) {
      Fail(Code::kArgument, "integer division by zero: element {} of y is 0",
           static_cast<const uint8_t*>(zero) - flags.data());
    }
  }
  RunBinary(Binary::kDiv, call, plan, outputs);
}

void RunGreater(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = AllocateOutput(plan);
  Combine(Binary::kLess, call[1], call[0], outputs[0]);
}

DType NegatedType(const Call& call) { return RefuseBool(call[0].dtype); }
DType FractionalType(const Call& call) { return FloatType(call[0].dtype); }

void RunUnary(Unary op, const Call& call, const Plan& plan, Tensor* outputs) {
  const Tensor& x = call[0];
  if (IsFloat(plan.dtype)) {
    outputs[0] = AllocateOutput(plan);
    Transform(op, x, outputs[0]);
  } else if (op == Unary::kFloor) {
    outputs[0] = x;
  } else {
    const Tensor zero = Tensor::Allocate(plan.dtype, {});
    std::memset(zero.data(), 0, zero.bytes());
    outputs[0] = AllocateOutput(plan);
    Combine(op == Unary::kNeg ? Binary::kSub : Binary::kMax, zero, x, outputs[0]);
  }
}

template <Unary kOp>
void RunUnary(const Call& call, const Plan& plan, Tensor* outputs) {
  RunUnary(kOp, call, plan, outputs);
}

DType SelectedType(const Call& call) { return Promote(call[1].dtype, call[2].dtype); }

void RunWhere(const Call& call, const Plan& plan, Tensor* outputs) {
  const MapInput inputs[] = {
      {&call[0], DType::kBool}, {&call[1], plan.dtype}, {&call[2], plan.dtype}};
  outputs[0] = AllocateOutput(plan);
  Map(plan.walks[0], inputs, SelectKernel(SizeOf(plan.dtype)), plan.dtype, outputs[0]);
}

DType CastType(const Call& call) { return call.attrs.Choice(kDType, call[0].dtype); }

void RunCast(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = Cast(call[0], plan.dtype);
}

void PlanBroadcastTo(const Call& call, Plan& plan) {
  const Shape& shape = plan.shapes[0] = call.attrs.List(kShape);
  CheckShape(shape);
  if (!ShapesAgree(Broadcast(call[0].shape, shape), shape)) {
    Fail(Code::kShape, "x of shape {} does not broadcast to {}", call[0].shape, shape);
  }
  plan.walks[0] = BroadcastWalk(shape, call.inputs);
}

void RunBroadcastTo(const Call& call, const Plan& plan, Tensor* outputs) {
  if (call[0].size() == plan.shapes[0].Count()) {
    outputs[0] = call[0].As(plan.shapes[0]);
    return;
  }
  const MapInput inputs[] = {{&call[0], plan.dtype}};
  outputs[0] = AllocateOutput(plan);
  Map(plan.walks[0], inputs, nullptr, plan.dtype, outputs[0]);
}

constexpr OpDef kOps[] = {
    {"add", "x y", 0, 0, PromotedType, PlanBroadcast, RunBinary<Binary::kAdd>},
    {"sub", "x y", 0, 0, NumericType, PlanBroadcast, RunBinary<Binary::kSub>},
    {"mul", "x y", 0, 0, PromotedType, PlanBroadcast, RunBinary<Binary::kMul>},
    {"div", "x y", 0, 0, NumericType, PlanBroadcast, RunDiv},
    {"minimum", "x y", 0, 0, PromotedType, PlanBroadcast, RunBinary<Binary::kMin>},
    {"maximum", "x y", 0, 0, PromotedType, PlanBroadcast, RunBinary<Binary::kMax>},
    {"less", "x y", 0, 0, ComparedType, PlanBroadcast, RunBinary<Binary::kLess>},
    {"greater", "x y", 0, 0, ComparedType, PlanBroadcast, RunGreater},
    {"equal", "x y", 0, 0, ComparedType, PlanBroadcast, RunBinary<Binary::kEqual>},
    {"neg", "x", 0, 0, NegatedType, PlanBroadcast, RunUnary<Unary::kNeg>},
    {"exp", "x", 0, 0, FractionalType, PlanBroadcast, RunUnary<Unary::kExp>},
    {"log", "x", 0, 0, FractionalType, PlanBroadcast, RunUnary<Unary::kLog>},
    {"sqrt", "x", 0, 0, FractionalType, PlanBroadcast, RunUnary<Unary::kSqrt>},
    {"floor", "x", 0, 0, FirstInputType, PlanBroadcast, RunUnary<Unary::kFloor>},
    {"relu", "x", 0, 0, FirstInputType, PlanBroadcast, RunUnary<Unary::kRelu>},
    {"sigmoid", "x", 0, 0, FractionalType, PlanBroadcast, RunUnary<Unary::kSigmoid>},
    {"tanh", "x", 0, 0, FractionalType, PlanBroadcast, RunUnary<Unary::kTanh>},
    {"where", "condition x y", 0, 0, SelectedType, PlanBroadcast, RunWhere},
    {"cast", "x", SetOf(kDType), 0, CastType, PlanBroadcast, RunCast},
    {"broadcastTo", "x", SetOf(kShape), 0, FirstInputType, PlanBroadcastTo, RunBroadcastTo},
};

}  // namespace

void Combine(Binary op, const Tensor& a, const Tensor& b, const Tensor& out) {
  const Tensor* const operands[] = {&a, &b};
  MapBinary(op, BroadcastWalk(out.shape, operands), a, b, out);
}

Tensor Combined(Binary op, const Tensor& a, const Tensor& b) {
  Tensor out = Tensor::Allocate(op >= Binary::kLess ? DType::kBool : a.dtype, a.shape);
  Combine(op, a, b, out);
  return out;
}

void Transform(Unary op, const Tensor& x, const Tensor& out) {
  const DType dtype = ComputeType(out.dtype);
  const Tensor* const operands[] = {&x};
  const MapInput inputs[] = {{&x, dtype}};
  Map(BroadcastWalk(out.shape, operands), inputs, UnaryKernel(op, dtype), dtype, out);
}

std::span<const OpDef> ArithmeticOps() { return kOps; }

}  // namespace strew
