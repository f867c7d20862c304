// libnd4j, the native library of Deeplearning4j. It does not promote: a result has x's dtype.
#include "bridges/conversion.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum DType;

constexpr std::initializer_list<DType> kFloats = {kFloat16, kFloat32, kFloat64};

// libnd4j counts [1] and [1, 1] as scalars, which add no axes to a result. This gives the result's
// gradient the axes that broadcasting would have added.
void PlanPadForScalar(const Call& call, Plan& plan) {
  const Shape& y = call.attrs.List(Attr::kYShape);
  bool may_be_scalar = y.rank() <= 2;
  for (const int64_t size : y) may_be_scalar = may_be_scalar && SizesAgree(size, 1);
  for (int rank = call[0].rank(); may_be_scalar && rank < y.rank(); ++rank) plan.shape().Append(1);
  plan.shape().Append(call[0].shape);
}

constexpr OpDef kPadForScalar = ViewOp("padForScalar", PlanPadForScalar, SetOf(Attr::kYShape));

void Add(Conversion& c) {
  const ValueId x = c.Input("0");
  c.Start("add", {x, c.CastTo(c.Input("1"), c.dtype(x))}).Bind("0");
}

void AddBackward(Conversion& c) {
  const ValueId x = c.Typed(c.Input("0"), "x", kFloats);
  const ValueId y = c.Typed(c.Input("1"), "y", kFloats);
  ValueId gradient = c.Input("2");
  gradient = c.CastTo(gradient, Promote(c.dtype(gradient), Promote(c.dtype(x), c.dtype(y))));
  gradient = c.Start(kPadForScalar, {gradient}).Read(Attr::kYShape, Reading::kShape, y).Temporary();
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
