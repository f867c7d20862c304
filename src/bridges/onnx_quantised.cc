// Bridges for ONNX's quantised tensors and arithmetic.
#include "bridges/block_tables.h"
#include "bridges/dequantize.h"
#include "bridges/onnx.h"
#include "bridges/onnx_ops.h"

namespace strew::onnx {
namespace {

using enum DType;

// The zero point in `slot`, as `dtype`, shaped to broadcast along `axis` of `codes`. Or kNone.
ValueId ZeroPoint(Conversion& c, ValueId codes, const char* slot, int64_t axis, DType dtype) {
  const ValueId zero = c.NextInput(slot);
  return zero == kNone ? kNone : Along(c, c.CastTo(c.SameType(zero, codes), dtype), codes, axis);
}

ValueId Scales(Conversion& c, const char* slot, const char* name) {
  return c.Typed(c.Input(slot), name, {kFloat16, kFloat32});
}

void DequantizeLinear(Conversion& c) {
  const ValueId x = c.Typed(c.Input("0"), "x", {kInt8, kUint8, kInt16, kUint16, kInt32});
  const ValueId scale = Scales(c, "1", "x_scale");
  const Blocks blocks{c.Integer("block_size", 0), c.Integer("axis", 1)};
  const DType dtype =
      c.Integer("output_dtype", 0) == 0 ? c.dtype(scale) : DTypeAttribute(c, "output_dtype");
  if (blocks.size < 0) Fail(Code::kGraph, "attribute block_size is {}, below 0", blocks.size);
  if (blocks.size > 0) {
    const ValueId zero = c.NextInput("2");
    StartDecodeBlocks(c, x, scale, zero == kNone ? kNone : c.SameType(zero, x), blocks);
  } else {
    const ValueId zero = ZeroPoint(c, x, "2", blocks.axis, kFloat32);
    StartDequantize(c, x, Along(c, scale, x, blocks.axis), zero);
  }
  BindAs(c, kFloat32, dtype);
}

// The zero points of 4-bit codes that are stored as uint8. They are packed likewise, and each row
// is padded to whole bytes.
ValueId UnpackedZeroPoints(Conversion& c, ValueId zero, ValueId scale) {
  if (c.value(zero).HasShape() && c.value(scale).HasShape()) {
    const Shape& given = c.value(zero).tensor.shape;
    Shape needed = c.value(scale).tensor.shape;
    int64_t& last = needed[NormalizeAxis(-1, needed)];
    last = (last + 1) / 2;
    if (given != needed)
      Fail(Code::kShape, "zero_points has shape {}, but needs {}", given, needed);
  }
  Start(c, "slice", Unpacked(c, zero)).SetList(Attr::kBegin, {});
  return c.Read(Attr::kEnd, Reading::kShape, scale).Temporary();
}

int64_t PositiveAttribute(Conversion& c, const char* name, int fallback) {
  const int64_t size = c.Integer(name, fallback);
  if (size <= 0 || size > kMaxDim)
    Fail(Code::kGraph, "attribute {} must be from 1 to {}", name, kMaxDim);
  return size;
}

// Starts the op that decodes onnxruntime's form of codes, which are `bits` wide within uint8. Zero
// points of that dtype are stored likewise, and default to the middle code.
Conversion& StartDecodeBytes(Conversion& c, ValueId bytes, ValueId scale, ValueId zero,
                             Blocks blocks) {
  const int64_t bits = c.Integer("bits", 4);
  if (bits != 4 && bits != 8) Fail(Code::kGraph, "attribute bits is {}, but must be 4 or 8", bits);
  if (zero == kNone) {
    zero = c.Constant(bits == 4 ? 8 : 128, kUint8);
  } else if (bits == 4 && c.dtype(zero) == kUint8) {
    zero = UnpackedZeroPoints(c, zero, scale);
  }
  return StartDecodeBlocks(c, bits == 4 ? Unpacked(c, bytes) : bytes, scale, zero, blocks);
}

// onnxruntime's lookup in a table with a scale for each block. The codes are int4 or uint4, whose
// zero point is 0 by default, or they lie within uint8.
void GatherBlockQuantized(Conversion& c) {
  const ValueId codes = c.Input("0");
  const ValueId scale = Scales(c, "2", "scales");
  const ValueId zero = c.NextInput("3");
  if (zero != kNone) c.SameType(zero, codes);
  const Blocks blocks{PositiveAttribute(c, "block_size", 128), c.Integer("quantize_axis", 1)};
  if (IsUnpacked(c, codes)) {
    c.Expect("bits", 4);
    StartDecodeBlocks(c, codes, scale, zero, blocks);
  } else {
    if (c.dtype(codes) != kUint8 || MayHoldUnpacked(c, codes))
      Fail(Code::kDType, "data must be a 4-bit constant, or uint8");
    StartDecodeBytes(c, codes, scale, zero, blocks);
  }
  StartLookup(c, c.Temporary(), Indices(c), c.Integer("gather_axis", 0), Bounds::kFromEnd);
  BindAs(c, kFloat32, c.dtype(scale));
}

// onnxruntime's product with N rows of K weights, which have a scale for each block. Each row is
// padded to whole blocks. Files give the stored tensors various shapes, of which only the order of
// the elements matters.
void MatMulNBits(Conversion& c) {
  const ValueId a = c.Typed(c.Input("0"), "A", {kFloat16, kFloat32});
  const int64_t rows = PositiveAttribute(c, "N", 0);
  const int64_t depth = PositiveAttribute(c, "K", 0);
  const int64_t block = PositiveAttribute(c, "block_size", 0);
  // It allows a product to be less accurate than float32, but does not require that.
  c.Attribute("accuracy_level");
  const auto by_rows = [&](ValueId stored) {
    return Start(c, "reshape", stored).SetList(Attr::kShape, {rows, -1}).Temporary();
  };
  const ValueId bytes = by_rows(c.Typed(c.Input("1"), "B", {kUint8}));
  const ValueId scale = by_rows(c.SameType(c.Input("2"), a));
  ValueId zero = c.NextInput("3");
  if (zero != kNone) zero = by_rows(c.Typed(zero, "zero_points", {kUint8, c.dtype(a)}));
  const ValueId padded = StartDecodeBytes(c, bytes, scale, zero, {block, 1}).Temporary();
  Start(c, "slice", padded).SetList(Attr::kBegin, {0, 0}).SetList(Attr::kEnd, {rows, depth});
  const ValueId weights = c.Temporary();
  Start(c, "matmul", c.CastTo(a, kFloat32), weights).Set(Attr::kTransposeB, true);
  if (const ValueId bias = c.NextInput("5"); bias != kNone)
    Start(c, "add", c.Temporary(), c.SameType(bias, a));
  BindAs(c, kFloat32, c.dtype(a));
}

void DynamicQuantizeLinear(Conversion& c) {
  const ValueId x = c.Typed(c.Input("0"), "x", {kFloat32});
  const ValueId zero = Number(c, 0, x);
  const ValueId most = Number(c, 255, x);
  const ValueId low = Apply(c, "minimum", c.Start(ExtremeOrIdentity("min"), {x}).Temporary(), zero);
  const ValueId high = Apply(c, "relu", c.Start(ExtremeOrIdentity("max"), {x}).Temporary());
  // As in onnxruntime, a tensor of zeros has the scale 1.
  const ValueId scale = Apply(c, "where", Apply(c, "equal", low, high), Number(c, 1, x),
                              Apply(c, "div", Apply(c, "sub", high, low), most));
  const auto steps = [&](ValueId value) {
    return Apply(c, "round", Apply(c, "div", value, scale));
  };
  const ValueId point = Apply(c, "clip", Apply(c, "neg", steps(low)), zero, most);
  BindIfAsked(c, "0", Apply(c, "clip", Apply(c, "add", steps(x), point), zero, most), kUint8);
  BindIfAsked(c, "1", scale, kFloat32);
  BindIfAsked(c, "2", point, kUint8);
}

void MatMulInteger(Conversion& c) {
  const ValueId a = c.Typed(c.Input("0"), "A", {kInt8, kUint8});
  const ValueId b = c.Typed(c.Input("1"), "B", {kInt8, kUint8});
  const auto centred = [&](ValueId codes, const char* slot, int64_t axis) {
    const ValueId zero = ZeroPoint(c, codes, slot, axis, kInt32);
    const ValueId wide = c.CastTo(codes, kInt32);
    return zero == kNone ? wide : Apply(c, "sub", wide, zero);
  };
  Start(c, "matmul", centred(a, "2", -2), centred(b, "3", -1)).Bind("0");
}

constexpr Bridge kBridges[] = {
    {"DequantizeLinear", DequantizeLinear},
    {"DynamicQuantizeLinear", DynamicQuantizeLinear},
    {"MatMulInteger", MatMulInteger},
    {"com.microsoft.GatherBlockQuantized", GatherBlockQuantized},
    {"com.microsoft.MatMulNBits", MatMulNBits},
};

}  // namespace
}  // namespace strew::onnx

namespace strew {
extern const Framework kOnnxQuantised = {"onnx", onnx::kBridges, onnx::kBookkeeping};
}  // namespace strew
