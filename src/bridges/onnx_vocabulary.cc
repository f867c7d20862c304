#include "bridges/file_codes.h"
#include "bridges/onnx.h"
#include "bridges/onnx_ops.h"
#include "dense/fill.h"
#include "dense/map.h"

namespace strew::onnx {

using enum DType;

Conversion& Start(Conversion& c, const char* op, ValueId x, ValueId y, ValueId z) {
  return c.Start(op, {x}).With(y).With(z);
}

ValueId Apply(Conversion& c, const char* op, ValueId x, ValueId y, ValueId z) {
  return Start(c, op, x, y, z).Temporary();
}

ValueId Number(Conversion& c, double number, ValueId like) {
  return c.Constant(Filled(c.dtype(like), {}, ElementOf(number, c.dtype(like))));
}

int64_t Opset(Conversion& c) { return c.Integer("opset", INT32_MAX); }

ValueId Parameter(Conversion& c, const char* name, int input_since, const char* slot, Need need) {
  if (Opset(c) >= input_since) return need == Need::kRequired ? c.Input(slot) : c.NextInput(slot);
  if (const Tensor* numbers = c.Numbers(name)) return c.Constant(*numbers);
  if (need == Need::kRequired) Fail(Code::kGraph, "attribute {} is missing", name);
  return kNone;
}

ValueId Int64(Conversion& c, int64_t integer) { return c.Constant(integer, kInt64); }

double NumberAttribute(Conversion& c, const char* name, double fallback) {
  const Tensor* number = c.Numbers(name);
  if (number == nullptr) return fallback;
  if (number->size() != 1) Fail(Code::kGraph, "attribute {} must be one number", name);
  return *Cast(*number, kFloat64).data<double>();
}

DType DTypeAttribute(Conversion& c, const char* name) {
  const int64_t type = c.Integer(name, 0);
  for (const auto& [number, dtype] : kOnnxDTypes) {
    if (number == type) return dtype;
  }
  if (type == kOnnxString) Fail(Code::kDType, "it gives strings, which are not supported");
  Fail(Code::kDType, "attribute {} is {}, a data type that is not supported", name, type);
}

ValueId Indices(Conversion& c) { return c.Typed(c.Input("1"), "indices", {kInt32, kInt64}); }

ValueId ShapeVector(Conversion& c, ValueId x) { return c.StartShapeOf(x).Temporary(); }

ValueId Positions(Conversion& c, Reading reading, ValueId source) {
  return Start(c, "positions", Int64(c, 0)).Read(Attr::kShape, reading, source).Temporary();
}

Conversion& StartFlip(Conversion& c, ValueId x, ValueId axis) {
  return Start(c, "slice", x)
      .SetList(Attr::kBegin, {-1})
      .SetList(Attr::kEnd, {-kMaxElements})
      .SetList(Attr::kSteps, {-1})
      .Read(Attr::kAxes, Reading::kElement, axis);
}

ValueId Along(Conversion& c, ValueId vector, ValueId like, int64_t axis) {
  if (c.value(vector).has_rank && c.value(vector).tensor.rank() != 1) return vector;
  return c.Start(kAlongAxis, {vector})
      .Read(Attr::kXShape, Reading::kShape, like)
      .Read(Attr::kAxis, Reading::kElement, Int64(c, axis))
      .Temporary();
}

Conversion& WithAxes(Conversion& c, Reading reading) {
  return c.Copy(Attr::kAxes, "axes", reading).Read(Attr::kAxes, reading, c.NextInput("1"));
}

Conversion& WithReducedAxes(Conversion& c) {
  WithAxes(c, Reading::kAxisSet).Set(Attr::kKeepDims, c.Flag("keepdims", true));
  return c.Flag("noop_with_empty_axes", false) ? c.SetList(Attr::kAxes, {}) : c;
}

void BindAs(Conversion& c, DType wide, DType dtype) {
  if (wide != dtype) Start(c, "cast", c.Temporary()).Set(Attr::kDType, dtype);
  c.Bind("0");
}

void BindIfAsked(Conversion& c, const char* slot, ValueId value, DType dtype) {
  if (*slot != '0' && !c.HasOutput(slot)) return;
  const bool is_same = c.dtype(value) == dtype;
  Start(c, is_same ? "identity" : "cast", value);
  (is_same ? c : c.Set(Attr::kDType, dtype)).Bind(slot);
}

void Unary(Conversion& c) { c.StartUnary().Bind("0"); }

void Binary(Conversion& c) { c.StartBinary().Bind("0"); }

void BindWhere(Conversion& c, ValueId condition, ValueId x) {
  Start(c, "where", c.Typed(condition, "condition", {kBool}), x, c.SameType(c.Input("2"), x))
      .Bind("0");
}

void Where(Conversion& c) { BindWhere(c, c.Input("0"), c.Input("1")); }

void ArgExtreme(Conversion& c) {
  ValueId x = c.Input("0");
  const ValueId axis = Int64(c, c.Integer("axis", 0));
  const bool takes_last = c.Flag("select_last_index", false);
  // ArgMin is the argmax of -x. For integers it uses -1 - x, which reverses their order too but
  // cannot overflow.
  if (c.op() == nullptr)
    x = Apply(c, "sub", c.Constant(IsFloat(c.dtype(x)) ? 0 : -1, c.dtype(x)), x);
  if (takes_last) x = StartFlip(c, x, axis).Temporary();
  ValueId found = Start(c, "argmax", x).Read(Attr::kAxis, Reading::kElement, axis).Temporary();
  if (takes_last) {
    Start(c, "gather", ShapeVector(c, x), axis).Set(Attr::kBounds, Bounds::kFromEnd);
    const ValueId length = c.Temporary();
    found = Apply(c, "sub", Apply(c, "sub", length, Int64(c, 1)), found);
  }
  if (c.Flag("keepdims", true)) {
    found = Start(c, "unsqueeze", found).Read(Attr::kAxes, Reading::kElement, axis).Temporary();
  }
  Start(c, "cast", found).Set(Attr::kDType, kInt64).Bind("0");
}

}  // namespace strew::onnx
