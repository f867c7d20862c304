// Bridges for ONNX's core ops, from opset 7 on. Negative indices count from the end, and the
// operands of an op share one dtype.
#include "bridges/onnx.h"

#include <cmath>
#include <utility>

#include "bridges/block_tables.h"
#include "bridges/file_codes.h"
#include "bridges/onnx_ops.h"
#include "dense/fill.h"
#include "dense/map.h"

namespace strew::onnx {
namespace {

using enum DType;

Conversion& StartAlongAxis(Conversion& c) {
  return c.Start(c.op(), {c.Input("0"), Indices(c)})
      .Copy(Attr::kAxis, "axis")
      .Set(Attr::kBounds, Bounds::kFromEnd);
}

Conversion& StartByCoordinates(Conversion& c) {
  return c.Start(c.op(), {c.Input("0"), c.Typed(c.Input("1"), "indices", {kInt64})})
      .Set(Attr::kBounds, Bounds::kFromEnd);
}

void Gather(Conversion& c) {
  StartLookup(c, c.Input("0"), Indices(c), c.Integer("axis", 0), Bounds::kFromEnd).Bind("0");
}

void GatherElements(Conversion& c) { StartAlongAxis(c).Bind("0"); }

void GatherNd(Conversion& c) {
  StartByCoordinates(c).Copy(Attr::kBatchDims, "batch_dims").Bind("0");
}

void Scatter(Conversion& c) { StartAlongAxis(c).With(c.Input("2")).Bind("0"); }

void BindReducingScatter(Conversion& c) {
  c.With(c.Input("2")).Set(Attr::kReduce, c.Choice("reduction", kOnnxReductions)).Bind("0");
}

void ScatterElements(Conversion& c) { BindReducingScatter(StartAlongAxis(c)); }

void ScatterNd(Conversion& c) { BindReducingScatter(StartByCoordinates(c)); }

void Variadic(Conversion& c) {
  const ValueId first = c.Input("0");
  ValueId next = c.NextInput();
  if (next == kNone) return c.Start("identity", {first}).Bind("0");
  c.Start(c.op(), {first, c.SameType(next, first)});
  while ((next = c.NextInput()) != kNone) c.Start(c.op(), {c.Temporary(), c.SameType(next, first)});
  c.Bind("0");
}

void Squeeze(Conversion& c) { WithAxes(c.StartUnary(), Reading::kAxisSet).Bind("0"); }

void Unsqueeze(Conversion& c) { WithAxes(c.StartUnary(), Reading::kIntegers).Bind("0"); }

void ReduceSum(Conversion& c) { WithReducedAxes(c.StartUnary()).Bind("0"); }

void ReduceExtreme(Conversion& c) {
  WithReducedAxes(c.Start(ExtremeOrIdentity(c.op()), {c.Input("0")})).Bind("0");
}

// A mean of integers is truncated.
void ReduceMean(Conversion& c) {
  const ValueId x = c.Input("0");
  const DType wide = IsInteger(c.dtype(x)) ? kFloat64 : c.dtype(x);
  BindAs(WithReducedAxes(c.Start("mean", {c.CastTo(x, wide)})), wide, c.dtype(x));
}

Conversion& StartFlatten(Conversion& c, ValueId x) {
  return c.Start("flatten", {x}).Set(Attr::kAxis, 1).Copy(Attr::kAxis, "axis");
}

void Flatten(Conversion& c) { StartFlatten(c, c.Input("0")).Bind("0"); }

// Before opset 13, softmax is over all the axes from `axis` on, flattened into one.
void Softmax(Conversion& c) {
  if (Opset(c) >= 13) return c.StartUnary().Copy(Attr::kAxis, "axis").Bind("0");
  const ValueId x = c.Input("0");
  c.Start(c.op(), {StartFlatten(c, x).Temporary()});
  c.StartReshapeLike(c.Temporary(), x).Bind("0");
}

void Reshape(Conversion& c) {
  c.StartUnary()
      .Set(Attr::kAllowZero, c.Flag("allowzero", false))
      .Read(Attr::kShape, Reading::kVector, c.Input("1"))
      .Bind("0");
}

void Transpose(Conversion& c) { c.StartUnary().Copy(Attr::kPerm, "perm").Bind("0"); }

// As in onnxruntime, a part that adds nothing along the axis need not match the others.
void Concat(Conversion& c) {
  if (c.Attribute("axis") == nullptr) Fail(Code::kGraph, "attribute axis is missing");
  const ValueId first = c.Input("0");
  c.Start("concat", {first});
  for (ValueId next; (next = c.NextInput()) != kNone;) c.With(c.SameType(next, first));
  c.Copy(Attr::kAxis, "axis").Set(Attr::kSkipsEmpty, true).Bind("0");
}

void Slice(Conversion& c) {
  c.StartUnary()
      .Read(Attr::kBegin, Reading::kVector, Parameter(c, "starts", 10, "1"))
      .Read(Attr::kEnd, Reading::kVector, Parameter(c, "ends", 10, "2"))
      .Read(Attr::kAxes, Reading::kVector, Parameter(c, "axes", 10, "3", Need::kOptional))
      .Read(Attr::kSteps, Reading::kVector, c.NextInput("4"))
      .Bind("0");
}

void ShapeOf(Conversion& c) {
  c.StartShapeOf(c.Input("0"));
  if (c.Attribute("start") != nullptr || c.Attribute("end") != nullptr) {
    c.Start("slice", {c.Temporary()})
        .SetList(Attr::kBegin, {0})
        .SetList(Attr::kEnd, {kMaxRank})
        .Copy(Attr::kBegin, "start")
        .Copy(Attr::kEnd, "end");
  }
  c.Bind("0");
}

void CastOp(Conversion& c) { c.StartUnary().Set(Attr::kDType, DTypeAttribute(c, "to")).Bind("0"); }

void CastLike(Conversion& c) { c.StartUnary().Set(Attr::kDType, c.dtype(c.Input("1"))).Bind("0"); }

void Constant(Conversion& c) {
  if (const Tensor* value = c.Numbers("value")) return c.BindConstant("0", *value);
  static constexpr std::pair<const char*, DType> kTyped[] = {{"value_float", kFloat32},
                                                             {"value_floats", kFloat32},
                                                             {"value_int", kInt64},
                                                             {"value_ints", kInt64}};
  for (const auto& [name, dtype] : kTyped) {
    if (const Tensor* numbers = c.Numbers(name)) return c.BindConstant("0", Cast(*numbers, dtype));
  }
  Fail(Code::kGraph, "it needs a numeric value, value_float(s) or value_int(s)");
}

void ConstantOfShape(Conversion& c) {
  const Tensor* value = c.Numbers("value");
  if (value != nullptr && value->size() != 1) Fail(Code::kShape, "value must have one element");
  c.Start("broadcastTo", {value != nullptr ? c.Constant(value->As({})) : c.Constant(0, kFloat32)})
      .Read(Attr::kShape, Reading::kVector, c.Input("0"))
      .Bind("0");
}

// Computes start + delta * position. The product can overflow where the sum does not. Integers then
// wrap back to the right value, and floats are computed in float64.
void Range(Conversion& c) {
  const ValueId start = c.Input("0");
  const ValueId limit = c.SameType(c.Input("1"), start);
  const ValueId delta = c.SameType(c.Input("2"), start);
  const DType dtype = c.dtype(start);
  // It names the float that a float16 range is computed in. Float64 serves for any.
  c.Integer("stash_type", 1);
  const DType wide = IsFloat(dtype) ? kFloat64 : dtype;
  const ValueId length = c.Start(kRangeLength, {start, limit, delta}).Temporary();
  c.Start("mul", {c.CastTo(Positions(c, Reading::kElement, length), wide), delta});
  BindAs(c.Start("add", {c.Temporary(), start}), wide, dtype);
}

void Expand(Conversion& c) {
  c.Start(TwoWayBroadcast(), {c.Input("0")})
      .Read(Attr::kShape, Reading::kVector, c.Input("1"))
      .Bind("0");
}

void Gemm(Conversion& c) {
  const ValueId a = c.Input("0");
  const DType dtype = c.dtype(a);
  const double alpha = NumberAttribute(c, "alpha", 1);
  const double beta = NumberAttribute(c, "beta", 1);
  ValueId bias = c.NextInput("2");
  if (bias != kNone) c.SameType(bias, a);
  // As in BLAS, a beta of 0 leaves C unread, so that no NaN comes from it.
  if (beta == 0) bias = kNone;

  // alpha and beta are floats, which `dtype` may not hold exactly, so they may need a wider one.
  const auto is_whole = [](double x) { return x == std::floor(x) && std::abs(x) < 0x1p63; };
  DType wide = dtype;
  if (alpha != 1 || (beta != 1 && bias != kNone)) wide = ComputeType(dtype);
  if (!IsFloat(dtype) && !(is_whole(alpha) && is_whole(beta))) wide = kFloat64;
  const auto scale = [&](ValueId x, double factor) {
    const ValueId constant = IsFloat(wide) ? c.Constant(Filled(wide, {}, ElementOf(factor, wide)))
                                           : c.Constant(static_cast<int64_t>(factor), wide);
    c.Start("mul", {x, constant});
  };
  if (bias != kNone && beta != 1) {
    scale(bias, beta);
    bias = c.Temporary();
  }
  c.Start("matmul", {a, c.SameType(c.Input("1"), a)})
      .Set(Attr::kTransposeA, c.Flag("transA", false))
      .Set(Attr::kTransposeB, c.Flag("transB", false));
  if (alpha != 1) scale(c.Temporary(), alpha);
  if (bias != kNone) c.Start("add", {c.Temporary(), bias});
  BindAs(c, wide, dtype);
}

constexpr Bridge kBridges[] = {
    {"Add", Binary, "add"},
    {"ArgMax", ArgExtreme, "argmax"},
    {"Cast", CastOp, "cast"},
    {"CastLike", CastLike, "cast"},
    {"Concat", Concat},
    {"Constant", Constant},
    {"ConstantOfShape", ConstantOfShape},
    {"Div", Binary, "div"},
    {"Equal", Binary, "equal"},
    {"Exp", Unary, "exp"},
    {"Expand", Expand},
    {"Flatten", Flatten},
    {"Floor", Unary, "floor"},
    {"Gather", Gather},
    {"GatherElements", GatherElements, "gatherElements"},
    {"GatherND", GatherNd, "gatherNd"},
    {"Gemm", Gemm},
    {"Greater", Binary, "greater"},
    {"Identity", Unary, "identity"},
    {"Less", Binary, "less"},
    {"Log", Unary, "log"},
    {"LogSoftmax", Softmax, "logSoftmax"},
    {"MatMul", Binary, "matmul"},
    {"Max", Variadic, "maximum"},
    {"Min", Variadic, "minimum"},
    {"Mul", Binary, "mul"},
    {"Neg", Unary, "neg"},
    {"Range", Range},
    {"ReduceMax", ReduceExtreme, "max"},
    {"ReduceMean", ReduceMean},
    {"ReduceMin", ReduceExtreme, "min"},
    {"ReduceSum", ReduceSum, "sum"},
    {"Relu", Unary, "relu"},
    {"Reshape", Reshape, "reshape"},
    {"Scatter", Scatter, "scatterElements"},
    {"ScatterElements", ScatterElements, "scatterElements"},
    {"ScatterND", ScatterNd, "scatterNdUpdate"},
    {"Shape", ShapeOf},
    {"Sigmoid", Unary, "sigmoid"},
    {"Slice", Slice, "slice"},
    {"Softmax", Softmax, "softmax"},
    {"Sqrt", Unary, "sqrt"},
    {"Squeeze", Squeeze, "squeeze"},
    {"Sub", Binary, "sub"},
    {"Sum", Variadic, "add"},
    {"Tanh", Unary, "tanh"},
    {"Transpose", Transpose, "transpose"},
    {"Unsqueeze", Unsqueeze, "unsqueeze"},
    {"Where", Where},
};

}  // namespace
}  // namespace strew::onnx

namespace strew {
extern const Framework kOnnx = {"onnx", onnx::kBridges, onnx::kBookkeeping};
}  // namespace strew
