// Bridges for ONNX's functions and normalisations. Most are composed of element-wise ops, which are
// later fused.
#include <cfloat>
#include <numbers>
#include <span>

#include "bridges/onnx.h"
#include "bridges/onnx_ops.h"

namespace strew::onnx {
namespace {

using enum DType;

ValueId FloatInput(Conversion& c, const char* slot) {
  return c.Typed(c.Input(slot), "the input", {kFloat16, kFloat32, kFloat64});
}

ValueId BoolInput(Conversion& c, const char* slot) {
  return c.Typed(c.Input(slot), "the input", {kBool});
}

// Widens float16 to float32, so that a formula of several ops rounds to float16 only once.
ValueId Widened(Conversion& c, ValueId x) { return c.CastTo(x, ComputeType(c.dtype(x))); }

ValueId ApplyNumber(Conversion& c, const char* op, ValueId x, double number) {
  return Apply(c, op, x, Number(c, number, x));
}

// The bridge of a function of one float. `start` adds its ops, and leaves the last one under way.
void BindFunction(Conversion& c, void (*start)(Conversion& c, ValueId x)) {
  const ValueId x = FloatInput(c, "0");
  start(c, Widened(c, x));
  BindAs(c, ComputeType(c.dtype(x)), c.dtype(x));
}

void Logical(Conversion& c) { Start(c, c.op(), BoolInput(c, "0"), BoolInput(c, "1")).Bind("0"); }

void Not(Conversion& c) { Start(c, "equal", BoolInput(c, "0"), c.Constant(0, kBool)).Bind("0"); }

void IsNan(Conversion& c) {
  const ValueId x = FloatInput(c, "0");
  Start(c, "notEqual", x, x).Bind("0");
}

// Before opset 11 the bounds are attributes, which default to the ends of float32's range.
void Clip(Conversion& c) {
  const ValueId x = c.Input("0");
  const auto bound = [&](const char* name, double fallback, const char* slot) {
    if (Opset(c) < 11) return Number(c, NumberAttribute(c, name, fallback), x);
    const ValueId input = c.NextInput(slot);
    return input == kNone ? kNone : Along(c, c.SameType(input, x), x, -1);
  };
  const ValueId low = bound("min", -FLT_MAX, "1");
  const ValueId high = bound("max", FLT_MAX, "2");
  if (low == kNone) {
    Start(c, high == kNone ? "identity" : "minimum", x);
  } else {
    Start(c, high == kNone ? "maximum" : "clip", x, low);
  }
  (high == kNone ? c : c.With(high)).Bind("0");
}

// The exponent may have any dtype, and the result has that of the base.
void Pow(Conversion& c) {
  const ValueId x = c.Input("0");
  const ValueId y = c.Input("1");
  DType wide = c.dtype(x);
  if (wide != c.dtype(y)) {
    wide = IsFloat(wide) ? ComputeType(wide) : (IsFloat(c.dtype(y)) ? kFloat64 : kInt64);
  }
  BindAs(Start(c, "pow", c.CastTo(x, wide), c.CastTo(y, wide)), wide, c.dtype(x));
}

// With `fmod` the result has the sign of the dividend, and otherwise that of the divisor.
void Mod(Conversion& c) {
  const ValueId x = c.Input("0");
  const ValueId y = c.SameType(c.Input("1"), x);
  if (IsFloat(c.dtype(x))) {
    c.Start(kFloatRemainder, {x, y});
  } else {
    Start(c, "sub", x, Apply(c, "mul", Apply(c, "div", x, y), y));
  }
  if (!c.Flag("fmod", false)) {
    const ValueId rest = c.Temporary();
    const ValueId has_wrong_sign =
        Apply(c, "where", ApplyNumber(c, "less", y, 0), ApplyNumber(c, "greater", rest, 0),
              ApplyNumber(c, "less", rest, 0));
    Start(c, "where", has_wrong_sign, Apply(c, "add", rest, y), rest);
  }
  c.Bind("0");
}

void Ceil(Conversion& c) {
  Start(c, "neg", Apply(c, "floor", Apply(c, "neg", FloatInput(c, "0")))).Bind("0");
}

void Softplus(Conversion& c) {
  Start(c, "abs", Apply(c, "logSigmoid", Apply(c, "neg", FloatInput(c, "0")))).Bind("0");
}

void Reciprocal(Conversion& c) {
  const ValueId x = FloatInput(c, "0");
  Start(c, "div", Number(c, 1, x), x).Bind("0");
}

void LeakyRelu(Conversion& c) {
  Start(c, "leakyRelu", FloatInput(c, "0"))
      .Set(Attr::kSlope, NumberAttribute(c, "alpha", 0.01))
      .Bind("0");
}

void StartElu(Conversion& c, ValueId x) {
  ValueId below = ApplyNumber(c, "sub", Apply(c, "exp", x), 1);
  const double alpha = NumberAttribute(c, "alpha", 1);
  if (alpha != 1) below = ApplyNumber(c, "mul", below, alpha);
  Start(c, "where", ApplyNumber(c, "less", x, 0), below, x);
}

// atanh(erf(x)) / x as a polynomial in min(x², 16), highest coefficient first. It is a minimax fit,
// which gives erf to a relative error of 1e-7.
constexpr double kErfCoefficients[] = {1.41915288e-07,  -5.66936654e-06, 8.76416613e-05,
                                       -6.19793478e-04, -1.91823537e-04, 0.102769054,
                                       1.12837927};

ValueId AtanhOfErf(Conversion& c, ValueId x) {
  const ValueId square = ApplyNumber(c, "minimum", Apply(c, "mul", x, x), 16);
  ValueId total = Number(c, kErfCoefficients[0], x);
  for (const double coefficient : std::span(kErfCoefficients).subspan(1)) {
    total = ApplyNumber(c, "add", Apply(c, "mul", total, square), coefficient);
  }
  return Apply(c, "mul", total, x);
}

void StartErf(Conversion& c, ValueId x) { Start(c, "tanh", AtanhOfErf(c, x)); }

// Both forms are x (1 + tanh(z)) / 2, which is x sigmoid(2z).
void StartGelu(Conversion& c, ValueId x) {
  constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  ValueId z = kNone;
  if (c.Choice("approximate", {"none", "tanh"}) == 0) {
    z = AtanhOfErf(c, ApplyNumber(c, "mul", x, std::numbers::sqrt2 / 2));
  } else {
    const ValueId cubic_factor = ApplyNumber(c, "mul", Apply(c, "mul", x, x), 0.044715 * kSlope);
    z = Apply(c, "mul", ApplyNumber(c, "add", cubic_factor, kSlope), x);
  }
  Start(c, "mul", x, Apply(c, "sigmoid", Apply(c, "add", z, z)));
}

void ReduceL2(Conversion& c) {
  const ValueId input = c.Input("0");
  const DType dtype = c.dtype(input);
  const ValueId x = c.CastTo(input, IsFloat(dtype) ? ComputeType(dtype) : kFloat64);
  Start(c, "sqrt", WithReducedAxes(Start(c, "sum", Apply(c, "mul", x, x))).Temporary());
  BindAs(c, c.dtype(x), dtype);
}

void ReduceProd(Conversion& c) { WithReducedAxes(c.Start(kProduct, {c.Input("0")})).Bind("0"); }

ValueId Deviation(Conversion& c, ValueId variance) {
  return Apply(c, "sqrt", ApplyNumber(c, "add", variance, NumberAttribute(c, "epsilon", 1e-5)));
}

// Written as x * factor + shift. If the statistics are constants, both are folded.
void BatchNormalization(Conversion& c) {
  c.Expect("training_mode", 0);
  c.Attribute("momentum");
  // With a `spatial` of 0 the statistics have the shape of one sample, and so broadcast as they
  // are.
  if (Opset(c) < 9) c.Attribute("spatial");
  const ValueId x = FloatInput(c, "0");
  const DType wide = ComputeType(c.dtype(x));
  const auto channels = [&](const char* slot) { return c.CastTo(FloatInput(c, slot), wide); };
  const ValueId factor = Apply(c, "div", channels("1"), Deviation(c, channels("4")));
  const ValueId shift = Apply(c, "sub", channels("2"), Apply(c, "mul", channels("3"), factor));
  Start(c, "add", Apply(c, "mul", x, Along(c, factor, x, 1)), Along(c, shift, x, 1));
  BindAs(c, wide, c.dtype(x));
}

void LayerNormalization(Conversion& c) {
  c.Expect("stash_type", 1);
  const ValueId input = FloatInput(c, "0");
  const ValueId x = Widened(c, input);
  const ValueId axis = Int64(c, c.Integer("axis", -1));
  const ValueId every_axis = Positions(c, Reading::kShape, ShapeVector(c, x));
  Start(c, "gather", every_axis, axis).Set(Attr::kBounds, Bounds::kFromEnd);
  const ValueId first = c.Temporary();
  const ValueId axes =
      Start(c, "slice", every_axis).Read(Attr::kBegin, Reading::kElement, first).Temporary();
  const auto mean_of = [&](ValueId values) {
    Start(c, "mean", values).Read(Attr::kAxes, Reading::kVector, axes);
    return c.Set(Attr::kKeepDims, true).Temporary();
  };
  const ValueId mean = mean_of(x);
  const ValueId centred = Apply(c, "sub", x, mean);
  const ValueId inverse =
      Apply(c, "div", Number(c, 1, x), Deviation(c, mean_of(Apply(c, "mul", centred, centred))));
  Start(c, "mul", Apply(c, "mul", centred, inverse), c.SameType(c.Input("1"), input));
  if (const ValueId bias = c.NextInput("2"); bias != kNone) {
    Start(c, "add", c.Temporary(), c.SameType(bias, input));
  }
  BindAs(c, c.dtype(x), c.dtype(input));
  BindIfAsked(c, "1", mean, kFloat32);
  BindIfAsked(c, "2", inverse, kFloat32);
}

// Only inference is supported, where it drops nothing and its mask is all true. Before opset 10
// the mask has the input's dtype.
void Dropout(Conversion& c) {
  c.Attribute("seed");
  c.Attribute("ratio");
  c.NextInput("1");
  if (const ValueId mode = c.NextInput("2"); mode != kNone) {
    const Tensor& is_training = c.value(c.Typed(mode, "training_mode", {kBool})).tensor;
    if (!is_training.storage || is_training.size() != 1 || *is_training.data() != 0) {
      Fail(Code::kGraph, "training_mode must be a constant false; export the model for inference");
    }
  }
  const ValueId x = c.Input("0");
  Start(c, "identity", x).Bind("0");
  if (!c.HasOutput("1")) return;
  const ValueId kept = c.Constant(1, Opset(c) < 10 ? c.dtype(x) : kBool);
  Start(c, "broadcastTo", kept).Read(Attr::kShape, Reading::kShape, x).Bind("1");
}

constexpr Bridge kBridges[] = {
    {"Abs", Unary, "abs"},
    {"And", Logical, "minimum"},
    {"BatchNormalization", BatchNormalization},
    {"Ceil", Ceil},
    {"Clip", Clip},
    {"Dropout", Dropout},
    {"Elu", [](Conversion& c) { BindFunction(c, StartElu); }},
    {"Erf", [](Conversion& c) { BindFunction(c, StartErf); }},
    {"Gelu", [](Conversion& c) { BindFunction(c, StartGelu); }},
    {"GreaterOrEqual", Binary, "greaterEqual"},
    {"IsNaN", IsNan},
    {"LayerNormalization", LayerNormalization},
    {"LeakyRelu", LeakyRelu},
    {"LessOrEqual", Binary, "lessEqual"},
    {"Mod", Mod},
    {"Not", Not},
    {"Or", Logical, "maximum"},
    {"Pow", Pow},
    {"Reciprocal", Reciprocal},
    {"ReduceL2", ReduceL2},
    {"ReduceProd", ReduceProd},
    {"Round", Unary, "round"},
    {"Softplus", Softplus},
    {"Xor", Logical, "notEqual"},
};

}  // namespace
}  // namespace strew::onnx

namespace strew {
extern const Framework kOnnxMath = {"onnx", onnx::kBridges, onnx::kBookkeeping};
}  // namespace strew
