// Bridges for the ONNX ops that split, repeat, sort and select.
#include <algorithm>

#include "bridges/onnx.h"
#include "bridges/onnx_ops.h"
#include "core/array.h"

namespace strew::onnx {
namespace {

using enum DType;

ValueId ElementAt(Conversion& c, ValueId x, int64_t index) {
  return Apply(c, "gather", x, Int64(c, index));
}

ValueId Flat(Conversion& c, ValueId x) {
  return Start(c, "reshape", x).SetList(Attr::kShape, {-1}).Temporary();
}

Conversion& AlongAxis(Conversion& c) { return c.Copy(Attr::kAxis, "axis"); }

Conversion& StartEqualPart(Conversion& c, ValueId x, int part, int count) {
  return c.Start(kEqualPart, {x}).Set(Attr::kK, part).Set(Attr::kCount, count);
}

void Size(Conversion& c) { c.Start(kProduct, {ShapeVector(c, c.Input("0"))}).Bind("0"); }

// The sizes are an attribute before opset 13. If they are absent or empty the parts are equal,
// though since opset 18 the last may be shorter.
void Split(Conversion& c) {
  ValueId x = c.Input("0");
  const Tensor* listed = c.Numbers("split");
  ValueId sizes = listed != nullptr ? c.Constant(*listed) : c.NextInput("1");
  const int count = std::max(c.output_count(), 1);
  c.Expect("num_outputs", count);
  const auto has_shape = [&](const Shape& shape) {
    return sizes != kNone && c.value(sizes).HasShape() && c.value(sizes).tensor.shape == shape;
  };
  if (has_shape({0})) sizes = kNone;
  if (sizes == kNone) {
    if (Opset(c) < 18)
      x = AlongAxis(c.Start(kEvenlyDivided, {x})).Set(Attr::kCount, count).Temporary();
    for (int part = 0; part < count; ++part) {
      AlongAxis(StartEqualPart(c, x, part, count)).Bind(Format("{}", part).c_str());
    }
    return;
  }
  if (!has_shape({count})) {
    AlongAxis(c.Start(kSplitSizes, {sizes})).Set(Attr::kCount, count);
    sizes = c.Read(Attr::kXShape, Reading::kShape, x).Temporary();
  }
  Array<ValueId> bounds = {Int64(c, 0)};
  for (int part = 0; part < count; ++part) {
    bounds.push_back(Apply(c, "add", bounds.back(), ElementAt(c, sizes, part)));
  }
  for (int part = 0; part < count; ++part) {
    AlongAxis(c.Start(kPart, {x}))
        .Read(Attr::kShape, Reading::kElement, bounds[part])
        .Read(Attr::kShape, Reading::kElement, bounds[part + 1])
        .Read(Attr::kShape, Reading::kElement, bounds[count])
        .Bind(Format("{}", part).c_str());
  }
}

void Tile(Conversion& c) {
  c.Start(kTile, {c.Input("0")}).Read(Attr::kShape, Reading::kVector, c.Input("1")).Bind("0");
}

void Pad(Conversion& c) {
  c.Choice("mode", {"constant"});
  const ValueId x = c.Input("0");
  const ValueId value =
      Opset(c) < 11 ? Number(c, NumberAttribute(c, "value", 0), x) : c.NextInput("2");
  const ValueId fill = value == kNone ? Number(c, 0, x) : c.SameType(value, x);
  // A list attribute holds only one number for each axis, so `pads` is split into its two halves.
  const ValueId pads = Parameter(c, "pads", 11, "1");
  const ValueId before = StartEqualPart(c, pads, 0, 2).Temporary();
  const ValueId after = StartEqualPart(c, pads, 1, 2).Temporary();
  c.Start(kPad, {x, fill})
      .Read(Attr::kBegin, Reading::kVector, before)
      .Read(Attr::kEnd, Reading::kVector, after)
      .Read(Attr::kAxes, Reading::kVector, c.NextInput("3"))
      .Bind("0");
}

// The results are always sorted, which is also valid when `sorted` is 0.
void TopK(Conversion& c) {
  c.Attribute("sorted");
  AlongAxis(Start(c, "topk", c.Input("0")))
      .Read(Attr::kK, Reading::kElement, Parameter(c, "k", 10, "1"))
      .Set(Attr::kLargest, c.Flag("largest", true));
  const ValueId values = c.Temporary();
  BindIfAsked(c, "0", values, c.dtype(values));
  BindIfAsked(c, "1", values + 1, kInt64);
}

void NonZero(Conversion& c) {
  BindIfAsked(c, "0", Apply(c, "transpose", Apply(c, "nonzero", c.Input("0"))), kInt64);
}

// Without an axis, Compress and Unique work on the flattened input.
ValueId InputForAxis(Conversion& c) {
  return c.Attribute("axis") != nullptr ? c.Input("0") : Flat(c, c.Input("0"));
}

void Compress(Conversion& c) {
  const ValueId x = InputForAxis(c);
  Start(c, "squeeze", Apply(c, "nonzero", c.Typed(c.Input("1"), "condition", {kBool})));
  AlongAxis(Start(c, "gather", x, c.SetList(Attr::kAxes, {1}).Temporary())).Bind("0");
}

void Unique(Conversion& c) {
  ValueId values = AlongAxis(Start(c, "unique", InputForAxis(c))).Temporary();
  ValueId inverse = values + 1;
  ValueId counts = values + 2;
  // Finds the first position of each distinct value. The target only supplies the shape, since
  // every element of it is replaced.
  ValueId firsts = Start(c, "scatter", counts, inverse, Positions(c, Reading::kShape, inverse))
                       .Set(Attr::kReduce, Reduce::kMin)
                       .Set(Attr::kIncludeSelf, false)
                       .Temporary();
  if (!c.Flag("sorted", true)) {
    const ValueId order = Apply(c, "argsort", firsts);
    values = AlongAxis(Start(c, "gather", values, order)).Temporary();
    firsts = Apply(c, "gather", firsts, order);
    inverse = Apply(c, "gather", Apply(c, "argsort", order), inverse);
    counts = Apply(c, "gather", counts, order);
  }
  BindIfAsked(c, "0", values, c.dtype(values));
  BindIfAsked(c, "1", firsts, kInt64);
  BindIfAsked(c, "2", inverse, kInt64);
  BindIfAsked(c, "3", counts, kInt64);
}

void CumSum(Conversion& c) {
  const ValueId x = c.Input("0");
  const ValueId axis = c.Input("1");
  const bool is_reversed = c.Flag("reverse", false);
  Start(c, "cumsum", is_reversed ? StartFlip(c, x, axis).Temporary() : x)
      .Read(Attr::kAxis, Reading::kElement, axis)
      .Set(Attr::kExclusive, c.Flag("exclusive", false));
  (is_reversed ? StartFlip(c, c.Temporary(), axis) : c).Bind("0");
}

// An index outside [-depth, depth) gives no "on" value. Before opset 11, nor does a negative one.
void OneHot(Conversion& c) {
  const int64_t axis = c.Integer("axis", -1);
  Start(c, "unsqueeze", c.CastTo(c.Input("0"), kInt64)).SetList(Attr::kAxes, {axis});
  const ValueId raw = c.Temporary();
  Start(c, "reshape", c.CastTo(c.Input("1"), kInt64)).SetList(Attr::kShape, {});
  const ValueId depth = c.Temporary();
  ValueId index = raw;
  if (Opset(c) >= 11)
    index = Apply(c, "where", Apply(c, "less", raw, Int64(c, 0)), Apply(c, "add", raw, depth), raw);
  const ValueId classes = Along(c, Positions(c, Reading::kElement, depth), index, axis);
  const ValueId values = Start(c, "reshape", c.Input("2")).SetList(Attr::kShape, {2}).Temporary();
  Start(c, "where", Apply(c, "equal", index, classes), ElementAt(c, values, 1),
        ElementAt(c, values, 0))
      .Bind("0");
}

constexpr Bridge kBridges[] = {
    {"ArgMin", ArgExtreme}, {"Compress", Compress}, {"CumSum", CumSum}, {"NonZero", NonZero},
    {"OneHot", OneHot},     {"Pad", Pad},           {"Size", Size},     {"Split", Split},
    {"Tile", Tile},         {"TopK", TopK},         {"Unique", Unique},
};

}  // namespace
}  // namespace strew::onnx

namespace strew {
extern const Framework kOnnxSelection = {"onnx", onnx::kBridges, onnx::kBookkeeping};
}  // namespace strew
