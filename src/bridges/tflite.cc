// Bridges for TensorFlow Lite. Negative indices are errors, and every coordinate is checked.
#include <algorithm>
#include <cfloat>
#include <cstdint>
#include <string_view>

#include "bridges/block_tables.h"
#include "bridges/conversion.h"
#include "bridges/dequantize.h"
#include "bridges/file_codes.h"
#include "bridges/onnx.h"
#include "bridges/onnx_ops.h"
#include "bridges/tflite_ops.h"
#include "core/array.h"
#include "dense/map.h"
#include "ops/registry.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum DType;
using onnx::Binary;
using onnx::Unary;

// scatterNd, except that it refuses scalar updates, as TFLite does.
const OpDef& StrictScatterNd() {
  static OpDef strict = *FindOp("scatterNd");
  strict.plan = [](const Call& call, Plan& plan) {
    if (call[1].rank() == 0)
      Fail(Code::kShape, "updates has shape [], but needs at least one axis");
    FindOp("scatterNd")->plan(call, plan);
  };
  return strict;
}

void ScatterNd(Conversion& c) {
  const ValueId indices = c.Input("0");
  const ValueId updates =
      c.Typed(c.Input("1"), "updates", {kFloat32, kUint8, kBool, kInt8, kInt64, kInt32});
  const ValueId shape = c.SameType(c.Input("2"), indices);
  c.Start(StrictScatterNd(), {c.Typed(indices, "indices", {kInt32}), updates})
      .Read(Attr::kShape, Reading::kVector, shape)
      .Bind("0");
}

ValueId Indices(Conversion& c) {
  return c.Typed(c.Input("1"), "indices", {kInt16, kInt32, kInt64});
}

void Gather(Conversion& c) {
  const ValueId indices = Indices(c);
  const int64_t batch_dims = c.Integer("batch_dims", 0);
  if (batch_dims == 0)
    return StartLookup(c, c.Input("0"), indices, c.Integer("axis", 0), Bounds::kError).Bind("0");
  c.Start("gather", {c.Input("0"), indices}).Copy(Attr::kAxis, "axis");
  if (batch_dims < 0 && c.value(indices).has_rank) {
    c.Set(Attr::kBatchDims, std::max<int64_t>(batch_dims + c.value(indices).tensor.rank(), -1));
  } else {
    c.Copy(Attr::kBatchDims, "batch_dims");
  }
  c.Bind("0");
}

void GatherNd(Conversion& c) { c.Start("gatherNd", {c.Input("0"), Indices(c)}).Bind("0"); }

// The product of the sizes above 0.
double NonzeroCount(const Dims& sizes) {
  double count = 1;
  for (const int64_t size : sizes) count *= static_cast<double>(std::max<int64_t>(size, 1));
  return count;
}

// TFLite's reshape: a size of 0 is really 0, and a -1 beside it is inferred from the other sizes.
void PlanReshape(const Call& call, Plan& plan) {
  Dims wanted = call.attrs.List(Attr::kShape);
  const int64_t* open = std::ranges::find(wanted, -1);
  const bool has_zero = std::ranges::find(wanted, 0) != wanted.end();
  if (open != wanted.end() && has_zero && wanted.IsKnown() && call[0].shape.IsKnown()) {
    wanted[static_cast<int>(open - wanted.begin())] =
        static_cast<int64_t>(NonzeroCount(call[0].shape) / NonzeroCount(wanted));
  }
  Attrs attrs;
  FindOp("reshape")->plan(
      {call.inputs, attrs.SetList(Attr::kShape, wanted).Set(Attr::kAllowZero, true)}, plan);
}

constexpr OpDef kReshape = ViewOp("reshape", PlanReshape, SetOf(Attr::kShape));

const Tensor& FirstVector(const Call& call) { return call[call[0].rank() == 1 ? 0 : 1]; }

constexpr OpDef kFirstVector = {
    .name = "firstVector",
    .inputs = {{"x"}, {"y"}},
    .outputs = kResult<FirstInputType>,
    .plan = [](const Call& call, Plan& plan) { plan.shape() = FirstVector(call).shape; },
    .run = [](const Call& call, const Plan&, Tensor* outputs) { outputs[0] = FirstVector(call); }};

// The second input overrides the attribute if it is an int32 vector. If its rank is unknown,
// kFirstVector makes that choice at run time.
void Reshape(Conversion& c) {
  const ValueId x = c.Input("0");
  ValueId shape = c.NextInput("1");
  if (const Tensor* attribute = c.Numbers("new_shape")) {
    if (IsFloat(attribute->dtype)) Fail(Code::kGraph, "attribute new_shape must hold integers");
    // Old models spell a scalar's shape [0].
    const bool is_empty = c.value(x).HasShape() && c.value(x).tensor.size() == 0;
    const bool is_scalar = attribute->size() == 1 && attribute->IntegerAt(0) == 0 && !is_empty;
    const Tensor sizes = is_scalar ? Tensor::Allocate(kInt32, {0})
                                   : attribute->As({static_cast<int64_t>(attribute->size())});
    if (shape == kNone || c.dtype(shape) != kInt32 ||
        (c.value(shape).has_rank && c.value(shape).tensor.rank() != 1)) {
      shape = c.Constant(sizes);
    } else if (!c.value(shape).has_rank) {
      shape = c.Start(kFirstVector, {shape, c.Constant(Cast(sizes, kInt32))}).Temporary();
    }
  }
  if (shape == kNone) Fail(Code::kGraph, "it needs a new shape: input 1, or attribute new_shape");
  c.Start(kReshape, {x}).Read(Attr::kShape, Reading::kVector, shape).Bind("0");
}

enum Activation : uint8_t { kNoActivation, kRelu, kReluMinusOneToOne, kRelu6 };

void StartActivation(Conversion& c, int activation, ValueId x) {
  if (activation == kRelu) return static_cast<void>(c.Start("relu", {x}));
  const DType dtype = c.dtype(x);
  const bool is_symmetric = activation == kReluMinusOneToOne;
  const bool has_negatives = IsFloat(dtype) || IsSignedInteger(dtype);
  c.Start("clip", {x, c.Constant(is_symmetric && has_negatives ? -1 : 0, dtype),
                   c.Constant(is_symmetric ? 1 : 6, dtype)});
}

// Finishes the op under way, and applies its fused activation.
void BindActivated(Conversion& c) {
  const int activation =
      c.Choice("fused_activation_function", {"NONE", "RELU", "RELU_N1_TO_1", "RELU6"});
  if (activation != kNoActivation) StartActivation(c, activation, c.Temporary());
  c.Bind("0");
}

template <Activation kActivation>
void Activate(Conversion& c) {
  StartActivation(c, kActivation, c.Input("0"));
  c.Bind("0");
}

void Arithmetic(Conversion& c) { BindActivated(c.StartBinary()); }

bool IsNameOf(DType dtype, std::string_view text) {
  const auto capital = [](char letter) { return letter >= 'a' ? letter - 'a' + 'A' : letter; };
  return std::ranges::equal(text, std::string_view(kDTypeNames[static_cast<int>(dtype)]), {}, {},
                            capital);
}

// Binds `slot` to x, cast to the TensorType that the attribute `name` gives by number or by name.
// The default is int32.
void BindAsType(Conversion& c, ValueId x, const char* name, const char* slot) {
  const Entry* attr = c.Attribute(name);
  const bool is_text = attr != nullptr && !attr->numbers.storage;
  for (const auto& [number, dtype] : kTfliteDTypes) {
    if (is_text ? !IsNameOf(dtype, attr->text) : c.Integer(name, 2) != number) continue;
    return c.Start("cast", {x}).Set(Attr::kDType, dtype).Bind(slot);
  }
  Fail(Code::kDType, "attribute {} is a data type that is not supported", name);
}

void CastOp(Conversion& c) {
  if (c.Attribute("out_data_type") == nullptr)
    Fail(Code::kGraph, "attribute out_data_type is missing");
  BindAsType(c, c.Input("0"), "out_data_type", "0");
}

void ShapeOf(Conversion& c) {
  c.StartShapeOf(c.Input("0"));
  BindAsType(c, c.Temporary(), "out_type", "0");
}

void TopK(Conversion& c) {
  const ValueId values = c.StartUnary().Read(Attr::kK, Reading::kElement, c.Input("1")).Temporary();
  c.Start("identity", {values}).Bind("0");
  BindAsType(c, values + 1, "output_type", "1");
}

// The attribute `name` as a float32 constant, or kNone.
ValueId FloatAttribute(Conversion& c, const char* name) {
  const Tensor* numbers = c.Numbers(name);
  return numbers != nullptr ? c.Constant(Cast(*numbers, kFloat32)) : kNone;
}

// Without attributes it only widens, as for float16 weights. With `block_size`, the scales are a
// second input, which has one for each block along the last axis.
void Dequantize(Conversion& c) {
  if (const int64_t size = c.Integer("block_size", 0); size > 0)
    return StartDecodeBlocks(c, c.Input("0"), c.Input("1"), kNone, {size, -1}).Bind("0");
  const ValueId zero = FloatAttribute(c, "zero_point");
  const ValueId scale = FloatAttribute(c, "scale");
  if (scale == kNone && zero == kNone) return c.StartUnary().Set(Attr::kDType, kFloat32).Bind("0");
  StartDequantize(c, c.Input("0"), scale != kNone ? scale : c.Constant(1, kFloat32), zero)
      .Bind("0");
}

void Softmax(Conversion& c) {
  ValueId x = c.Input("0");
  const double beta = onnx::NumberAttribute(c, "beta", 1);
  if (beta != 1) x = onnx::Apply(c, "mul", x, onnx::Number(c, beta, x));
  c.Start("softmax", {x}).Bind("0");
}

void L2Normalization(Conversion& c) { BindActivated(c.StartUnary().Set(Attr::kEpsilon, 1e-6)); }

// The weights are [units, depth]. Without keep_num_dims, x is first reshaped to [-1, depth].
void FullyConnected(Conversion& c) {
  c.Choice("weights_format", {"DEFAULT"});
  ValueId x = c.Input("0");
  const ValueId weights = c.SameType(c.Input("1"), x);
  if (!c.Flag("keep_num_dims", false)) {
    c.StartShapeOf(weights);
    const ValueId depth = c.Start("slice", {c.Temporary()}).SetList(Attr::kBegin, {1}).Temporary();
    c.Start("reshape", {x}).SetList(Attr::kShape, {-1});
    x = c.Read(Attr::kShape, Reading::kElement, depth).Temporary();
  }
  c.Start("matmul", {x, weights}).Set(Attr::kTransposeB, true);
  if (const ValueId bias = c.NextInput("2"); bias != kNone) {
    c.Start("add", {c.Temporary(), c.SameType(bias, x)});
  }
  BindActivated(c);
}

void BatchMatmul(Conversion& c) {
  c.StartBinary()
      .Set(Attr::kTransposeA, c.Flag("adj_x", false))
      .Set(Attr::kTransposeB, c.Flag("adj_y", false))
      .Bind("0");
}

void EmbeddingLookup(Conversion& c) {
  StartLookup(c, c.Input("1"), c.Typed(c.Input("0"), "ids", {kInt32}), 0, Bounds::kError).Bind("0");
}

void ExpandDims(Conversion& c) {
  c.StartUnary().Read(Attr::kAxes, Reading::kElement, c.Input("1")).Bind("0");
}

void Squeeze(Conversion& c) {
  c.StartUnary().Copy(Attr::kAxes, "squeeze_dims", Reading::kAxisSet).Bind("0");
}

void Transpose(Conversion& c) {
  c.StartUnary().Read(Attr::kPerm, Reading::kVector, c.Input("1")).Bind("0");
}

void FillOp(Conversion& c) {
  c.Start("reshape", {c.Input("1")}).SetList(Attr::kShape, {});
  c.Start("broadcastTo", {c.Temporary()})
      .Read(Attr::kShape, Reading::kVector, c.Input("0"))
      .Bind("0");
}

// Also serves PACK, whose row names the op that first gives each input the new axis.
void Concatenation(Conversion& c) {
  const bool packs = c.op() != nullptr;
  const int64_t axis = c.Integer("axis", 0);
  Array<ValueId> parts;
  for (ValueId part = c.Input("0"); part != kNone; part = c.NextInput()) {
    if (packs) part = c.Start(c.op(), {part}).SetList(Attr::kAxes, {axis}).Temporary();
    parts.push_back(part);
  }
  if (packs) c.Expect("values_count", static_cast<int>(parts.size()));
  c.Start("concat", {});
  for (const ValueId part : parts) c.With(c.SameType(part, parts[0]));
  BindActivated(c.Copy(Attr::kAxis, "axis"));
}

void StridedSliceOp(Conversion& c) {
  // In the order of SliceMask.
  static constexpr const char* kMaskNames[] = {"begin_mask",    "end_mask",         "ellipsis_mask",
                                               "new_axis_mask", "shrink_axis_mask", "offset"};
  Dims masks;
  for (const char* name : kMaskNames) masks.Append(static_cast<uint8_t>(c.Integer(name, 0)));
  c.Start(StridedSlice(), {c.Input("0")})
      .SetList(Attr::kMasks, masks)
      .Read(Attr::kBegin, Reading::kVector, c.Input("1"))
      .Read(Attr::kEnd, Reading::kVector, c.Input("2"))
      .Read(Attr::kSteps, Reading::kVector, c.Input("3"))
      .Bind("0");
}

// An axis may be listed twice, and an empty list reduces nothing. A mean of integers is truncated.
void BindReduction(Conversion& c, const OpDef& op) {
  const ValueId x = c.Input("0");
  const ValueId axes = c.Typed(c.Input("1"), "axes", {kInt32, kInt64});
  const DType wide = &op == FindOp("mean") && !IsFloat(c.dtype(x)) ? kFloat64 : c.dtype(x);
  c.Start(op, {c.CastTo(x, wide)});
  c.SetList(Attr::kAxes, {}).Read(Attr::kAxes, Reading::kAxisSet, axes);
  c.Set(Attr::kKeepDims, c.Flag("keep_dims", false));
  onnx::BindAs(c, wide, c.dtype(x));
}

void Reduction(Conversion& c) { BindReduction(c, *FindOp(c.op())); }

void Product(Conversion& c) { BindReduction(c, kProduct); }

void ReduceExtreme(Conversion& c) { BindReduction(c, ExtremeOrIdentity(c.op())); }

// SELECT, unlike SELECT_V2, applies a vector of conditions to whole rows.
void Select(Conversion& c) {
  const ValueId x = c.Input("1");
  onnx::BindWhere(c, onnx::Along(c, c.Input("0"), x, 0), x);
}

ValueId SegmentIds(Conversion& c) { return c.Typed(c.Input("1"), "ids", {kInt32}); }

Conversion& StartSegments(Conversion& c, ValueId data, ValueId ids, ValueId count) {
  return c.Start("segmentReduce", {c.Typed(data, "data", {kFloat32, kInt32}), ids})
      .Read(Attr::kCount, Reading::kElement, count);
}

// The ids are sorted, so the number of segments is the last id plus 1. Summing that slice gives 0
// if there are no ids.
void SegmentSum(Conversion& c) {
  const ValueId ids = SegmentIds(c);
  c.Start("slice", {ids}).SetList(Attr::kBegin, {-1});
  c.Start("add", {c.Temporary(), c.Constant(1, kInt32)});
  StartSegments(c, c.Input("0"), ids, c.Start("sum", {c.Temporary()}).Temporary()).Bind("0");
}

// A negative id drops its row, but one past the end is an error. An empty segment has the least
// finite value as its maximum, and the greatest as its minimum.
template <Reduce kReduction>
void UnsortedSegment(Conversion& c) {
  const ValueId data = c.Input("0");
  const ValueId count = c.Input("2");
  c.Start(kIdsBelowCount, {SegmentIds(c)}).Read(Attr::kCount, Reading::kElement, count);
  StartSegments(c, data, c.Temporary(), count)
      .Set(Attr::kBounds, Bounds::kSkip)
      .Set(Attr::kReduce, kReduction);
  if (kReduction != Reduce::kSum) {
    const bool is_float = IsFloat(c.dtype(data));
    const double most = is_float ? double{FLT_MAX} : INT32_MAX;
    c.Set(Attr::kFill, kReduction == Reduce::kMin ? most : is_float ? -most : INT32_MIN);
  }
  c.Bind("0");
}

constexpr Bridge kBridges[] = {
    {"ABS", Unary, "abs"},
    {"ADD", Arithmetic, "add"},
    {"BATCH_MATMUL", BatchMatmul, "matmul"},
    {"CAST", CastOp},
    {"CONCATENATION", Concatenation},
    {"DEQUANTIZE", Dequantize, "cast"},
    {"DIV", Arithmetic, "div"},
    {"EMBEDDING_LOOKUP", EmbeddingLookup},
    {"EQUAL", Binary, "equal"},
    {"EXP", Unary, "exp"},
    {"EXPAND_DIMS", ExpandDims, "unsqueeze"},
    {"FILL", FillOp},
    {"FULLY_CONNECTED", FullyConnected},
    {"GATHER", Gather},
    {"GATHER_ND", GatherNd},
    {"GREATER", Binary, "greater"},
    {"GREATER_EQUAL", Binary, "greaterEqual"},
    {"L2_NORMALIZATION", L2Normalization, "normalize"},
    {"LESS", Binary, "less"},
    {"LESS_EQUAL", Binary, "lessEqual"},
    {"LOG", Unary, "log"},
    {"LOGISTIC", Unary, "sigmoid"},
    {"LOG_SOFTMAX", Unary, "logSoftmax"},
    {"MAXIMUM", Binary, "maximum"},
    {"MEAN", Reduction, "mean"},
    {"MINIMUM", Binary, "minimum"},
    {"MUL", Arithmetic, "mul"},
    {"NEG", Unary, "neg"},
    {"NOT_EQUAL", Binary, "notEqual"},
    {"PACK", Concatenation, "unsqueeze"},
    {"REDUCE_MAX", ReduceExtreme, "max"},
    {"REDUCE_MIN", ReduceExtreme, "min"},
    {"REDUCE_PROD", Product},
    {"RELU", Unary, "relu"},
    {"RELU6", Activate<kRelu6>},
    {"RELU_N1_TO_1", Activate<kReluMinusOneToOne>},
    {"RESHAPE", Reshape},
    {"SCATTER_ND", ScatterNd},
    {"SEGMENT_SUM", SegmentSum},
    {"SELECT", Select},
    {"SELECT_V2", onnx::Where},
    {"SHAPE", ShapeOf},
    {"SOFTMAX", Softmax},
    {"SQRT", Unary, "sqrt"},
    {"SQUEEZE", Squeeze, "squeeze"},
    {"STRIDED_SLICE", StridedSliceOp},
    {"SUB", Arithmetic, "sub"},
    {"SUM", Reduction, "sum"},
    {"TANH", Unary, "tanh"},
    {"TOPK_V2", TopK, "topk"},
    {"TRANSPOSE", Transpose, "transpose"},
    {"UNSORTED_SEGMENT_MAX", UnsortedSegment<Reduce::kMax>},
    {"UNSORTED_SEGMENT_MIN", UnsortedSegment<Reduce::kMin>},
    {"UNSORTED_SEGMENT_SUM", UnsortedSegment<Reduce::kSum>},
};

// The first is implied by the input. The others matter only to quantised arithmetic.
constexpr const char* kBookkeeping[] = {"in_data_type", "pot_scale_int16",
                                        "asymmetric_quantize_inputs", "quantized_bias_type"};

}  // namespace

extern const Framework kTflite = {"tflite", kBridges, kBookkeeping};

}  // namespace strew
