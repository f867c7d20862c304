// TensorFlow Lite. Negative indices are errors, and every coordinate is checked.
#include <algorithm>

#include "bridges/conversion.h"
#include "dense/map.h"
#include "ops/registry.h"
#include "ops/rules.h"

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

// The product of the sizes above 0.
double NonzeroCount(const Dims& sizes) {
  double count = 1;
  for (const int64_t size : sizes) count *= static_cast<double>(std::max<int64_t>(size, 1));
  return count;
}

// A size of 0 means 0, and a -1 beside it is inferred from the sizes that are not 0.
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

// The second input overrides the attribute if it is an int32 vector.
void Reshape(Conversion& c) {
  const ValueId x = c.Input("0");
  ValueId shape = c.NextInput("1");
  if (const Tensor* given = c.Numbers("new_shape")) {
    if (IsFloat(given->dtype)) Fail(Code::kGraph, "attribute new_shape must hold integers");
    // Old models spell a scalar's shape [0].
    const bool is_empty = c.value(x).HasShape() && c.value(x).tensor.size() == 0;
    const bool is_scalar = given->size() == 1 && given->IntegerAt(0) == 0 && !is_empty;
    const Tensor sizes = is_scalar ? Tensor::Allocate(kInt32, {0})
                                   : given->As({static_cast<int64_t>(given->size())});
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
