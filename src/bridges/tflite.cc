// TensorFlow Lite. Negative indices are errors, and every coordinate is checked.
#include <algorithm>

#include "bridges/conversion.h"
#include "ops/registry.h"

namespace strew {
namespace {

using enum DType;

// scatterNd, but for TFLite's refusal of scalar updates.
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

ValueId Positions(Conversion& c) {
  return c.Typed(c.Input("1"), "indices", {kInt16, kInt32, kInt64});
}

void Gather(Conversion& c) {
  const ValueId positions = Positions(c);
  c.Start("gather", {c.Input("0"), positions}).Copy(Attr::kAxis, "axis");
  const int64_t batch_dims = c.Integer("batch_dims", 0);
  if (batch_dims < 0 && c.value(positions).has_rank) {
    c.Set(Attr::kBatchDims, std::max<int64_t>(batch_dims + c.value(positions).tensor.rank(), -1));
  } else {
    c.Copy(Attr::kBatchDims, "batch_dims");
  }
  c.Bind("0");
}

void GatherNd(Conversion& c) { c.Start("gatherNd", {c.Input("0"), Positions(c)}).Bind("0"); }

// A size of 0 means 0. The second input overrides the attribute.
void Reshape(Conversion& c) {
  c.Start("reshape", {c.Input("0")}).Set(Attr::kAllowZero, true);
  const ValueId shape = c.NextInput("1");
  if (c.Attribute("new_shape") == nullptr && shape == kNone) {
    Fail(Code::kGraph, "it needs a new shape: input 1, or attribute new_shape");
  }
  if (shape == kNone) c.Copy(Attr::kShape, "new_shape");
  c.Read(Attr::kShape, Reading::kVector, shape).Bind("0");
}

void Add(Conversion& c) {
  enum Activation : uint8_t { kNoActivation, kRelu, kReluMinusOneToOne, kRelu6 };
  const int activation =
      c.Choice("fused_activation_function", {"NONE", "RELU", "RELU_N1_TO_1", "RELU6"});
  const ValueId x = c.Input("0");
  const DType dtype = c.dtype(x);
  c.Start("add", {x, c.SameType(c.Input("1"), x)});
  if (activation != kNoActivation) {
    const bool is_symmetric = activation == kReluMinusOneToOne;
    const bool has_negatives = IsFloat(dtype) || IsSignedInteger(dtype);
    c.Start("maximum", {c.Temporary(), c.Constant(is_symmetric && has_negatives ? -1 : 0, dtype)});
    if (activation != kRelu)
      c.Start("minimum", {c.Temporary(), c.Constant(is_symmetric ? 1 : 6, dtype)});
  }
  c.Bind("0");
}

constexpr Bridge kBridges[] = {
    {"ADD", Add},         {"GATHER", Gather},        {"GATHER_ND", GatherNd},
    {"RESHAPE", Reshape}, {"SCATTER_ND", ScatterNd},
};

constexpr const char* kBookkeeping[] = {"pot_scale_int16"};

}  // namespace

extern const Framework kTflite = {"tflite", kBridges, kBookkeeping};

}  // namespace strew
