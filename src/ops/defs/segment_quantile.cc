// segmentQuantile. Also quantileNeighbours, which tells its gradient which two values each quantile
// lies between. Their plans fill `index`.
#include <limits>

#include "core/error.h"
#include "dense/map.h"
#include "indexing/quantiles.h"
#include "kernels/copy.h"
#include "kernels/interpolate.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/segments.h"

namespace strew {
namespace {

using enum Attr;

constexpr size_t kQuantilesSlot = 2;
constexpr size_t kMaskSlot = 3;

void PlanSegmentQuantile(const Call& call, Plan& plan) {
  const Shape& q = call[kQuantilesSlot].shape;
  if (q.rank() > 1) Fail(Code::kShape, "q has shape {}, but must be a number or a list", q);
  Shape shape = AddressStatistic(call, kMaskSlot, plan);
  shape.Append(q, 0, q.rank());
  for (Tensor& output : plan.outputs) output.shape = shape;
}

QuantileNeighbours NeighboursOf(const Call& call, const Plan& plan) {
  const Tensor q = Cast(call[kQuantilesSlot], DType::kFloat64);
  for (size_t at = 0; at < q.size(); ++at) {
    if (const double value = q.data<double>()[at]; value >= 0 && value <= 1) continue;
    Fail(Code::kArgument, "q{} must be from 0 to 1", q.rank() > 0 ? Format("[{}]", at) : String());
  }
  RowStream ids(call[1], "ids", plan.index, call.attrs.bounds(), call.Optional(kMaskSlot));
  return FindQuantiles(call[0], ids, q, plan.shape());
}

// The elements of `values` at `positions`, as float64, and NaN where a position is kSkipped.
Tensor ValuesAt(const Tensor& values, const Tensor& positions) {
  const Tensor picked = Tensor::Allocate(values.dtype, positions.shape);
  PickRows({picked.data(), values.data(), positions.data<uint32_t>(), picked.size(),
            SizeOf(values.dtype), true});
  const Tensor is_empty = Combined(Binary::kLess, positions, Filled(DType::kInt32, {}, 0));
  const Element nan = ElementOf(std::numeric_limits<double>::quiet_NaN(), DType::kFloat64);
  return Selected(is_empty, Filled(DType::kFloat64, {}, nan), Cast(picked, DType::kFloat64));
}

void RunSegmentQuantile(const Call& call, const Plan& plan, Tensor* outputs) {
  const auto [below, above, fractions] = NeighboursOf(call, plan);
  const Tensor lows = ValuesAt(call[0], below);
  Interpolate(lows.data<double>(), ValuesAt(call[0], above).data<double>(),
              fractions.data<double>(), lows.size(), lows.data<double>());
  outputs[0] = Cast(lows, plan.dtype());
}

DType FractionType(const Call& call) { return ComputeType(StatisticType(call)); }

void RunQuantileNeighbours(const Call& call, const Plan& plan, Tensor* outputs) {
  const auto [below, above, fractions] = NeighboursOf(call, plan);
  outputs[0] = Cast(fractions, plan.dtype());
  outputs[1] = below;
  outputs[2] = above;
}

constexpr std::initializer_list<Input> kInputs = {
    {"values"}, {"ids", Role::kIndices}, {"q", Role::kSetting}, kMaskInput};

constexpr OpDef kOps[] = {
    {.name = "segmentQuantile",
     .inputs = kInputs,
     .outputs = kResult<StatisticType>,
     .required = SetOf(kCount),
     .optional = SetOf(kBounds),
     .plan = PlanSegmentQuantile,
     .run = RunSegmentQuantile},
    {.name = "quantileNeighbours",
     .inputs = kInputs,
     .outputs = {{"fractions", FractionType}, {"below", Int32Type}, {"above", Int32Type}},
     .required = SetOf(kCount),
     .optional = SetOf(kBounds),
     .traits = Traits(Trait::kInternal),
     .plan = PlanSegmentQuantile,
     .run = RunQuantileNeighbours},
};

}  // namespace

OpTable SegmentQuantileOps() { return kOps; }

}  // namespace strew
