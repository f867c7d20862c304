// Bridges for libnd4j, the native library of Deeplearning4j. It does not promote dtypes: a result
// has the dtype of x.
#include <algorithm>

#include "bridges/conversion.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum DType;

constexpr std::initializer_list<DType> kFloats = {kFloat16, kFloat32, kFloat64};

// libnd4j counts [1] and [1, 1] as scalars, which add no axes to a result.
bool MayBeScalar(const Shape& shape) {
  return shape.rank() <= 2 &&
         std::ranges::all_of(shape, [](int64_t size) { return SizesAgree(size, 1); });
}

// NumPy's broadcasting differs from that rule only for [1, 1] with a vector of two or more
// elements, where it would add an axis. This view drops that axis from the scalar.
void PlanShedScalarAxis(const Call& call, Plan& plan) {
  const Shape& shape = plan.shape() = call[0].shape;
  const Shape& other = call.attrs.List(Attr::kYShape);
  if (shape.rank() != 2 || !MayBeScalar(shape) || other.rank() != 1) return;
  if (other[0] == 0 || other[0] == 1) return;
  plan.has_open_rank = !shape.IsKnown() || !other.IsKnown();
  plan.shape() = {1};
}

// Adds to a gradient the leading axes that NumPy's broadcasting with the scalar would have added.
void PlanPadForScalar(const Call& call, Plan& plan) {
  const Shape& operand = call.attrs.List(Attr::kYShape);
  for (int rank = call[0].rank(); MayBeScalar(operand) && rank < operand.rank(); ++rank) {
    plan.shape().Append(1);
  }
  plan.shape().Append(call[0].shape);
}

constexpr OpDef kShedScalarAxis =
    ViewOp("shedScalarAxis", PlanShedScalarAxis, SetOf(Attr::kYShape));
constexpr OpDef kPadForScalar = ViewOp("padForScalar", PlanPadForScalar, SetOf(Attr::kYShape));

// Applies `view` to `x`, unless `scalar` is already known not to be one.
ValueId Viewed(Conversion& c, const OpDef& view, ValueId x, ValueId other, ValueId scalar) {
  if (c.value(scalar).has_rank && !MayBeScalar(c.value(scalar).tensor.shape)) return x;
  return c.Start(view, {x}).Read(Attr::kYShape, Reading::kShape, other).Temporary();
}

void Add(Conversion& c) {
  const ValueId x = c.Input("0");
  const ValueId y = c.CastTo(c.Input("1"), c.dtype(x));
  c.Start("add", {Viewed(c, kShedScalarAxis, x, y, x), Viewed(c, kShedScalarAxis, y, x, y)})
      .Bind("0");
}

void AddBackward(Conversion& c) {
  const ValueId x = c.Typed(c.Input("0"), "x", kFloats);
  const ValueId y = c.Typed(c.Input("1"), "y", kFloats);
  ValueId gradient = c.Input("2");
  gradient = c.CastTo(gradient, Promote(c.dtype(gradient), Promote(c.dtype(x), c.dtype(y))));
  for (const ValueId operand : {x, y})
    gradient = Viewed(c, kPadForScalar, gradient, operand, operand);
  const ValueId sums = c.Start("addGrad", {gradient})
                           .Read(Attr::kXShape, Reading::kShape, x)
                           .Read(Attr::kYShape, Reading::kShape, y)
                           .Temporary();
  c.Start("cast", {sums}).Set(Attr::kDType, c.dtype(x)).Bind("0");
  c.Start("cast", {sums + 1}).Set(Attr::kDType, c.dtype(y)).Bind("1");
}

constexpr Bridge kBridges[] = {{"add", Add}, {"add_bp", AddBackward}};

}  // namespace

extern const Framework kLibnd4j = {"libnd4j", kBridges, {}};

}  // namespace strew
