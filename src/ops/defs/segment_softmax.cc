// segmentSoftmax. It scatters to find each segment's maximum, and gathers that back to the rows;
// then it does the same for the sum of the exponentials. Its plan fills `index`.
#include <limits>

#include "dense/elementwise.h"
#include "dense/map.h"
#include "indexing/addressing.h"
#include "indexing/derived_rows.h"
#include "indexing/gather_rows.h"
#include "indexing/rows.h"
#include "indexing/scatter_rows.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;

DType SegmentSoftmaxType(const Call& call) { return FloatType(SegmentedType(call)); }

void PlanSegmentSoftmax(const Call& call, Plan& plan) {
  AddressByIds(CountOf(call.attrs), call[0].shape, call[1].shape, plan.index);
  plan.shape() = call[call[0].rank() > 0 ? 0 : 1].shape;
}

void RunSegmentSoftmax(const Call& call, const Plan& plan, Tensor* outputs) {
  Addressing addressing = plan.index;
  Rows rows = ResolveRows(call[1], "ids", addressing, call.attrs.bounds());
  if (IsSparse(addressing)) {
    const CompactRows compact = Compact(rows, addressing.rows);
    rows = compact.slots;
    addressing.rows = compact.addressed.count;
  }
  const DType dtype = ComputeType(plan.dtype());
  const Tensor table = Tensor::Allocate(
      dtype, {static_cast<int64_t>(addressing.rows), static_cast<int64_t>(addressing.width)});
  const Tensor spread = Tensor::Allocate(dtype, plan.shape());
  // Sets each row of `spread` to the reduction of that row's segment, or to `least` if that is
  // more.
  const auto spread_reduction = [&](const Tensor& source, Reduce reduce, double least) {
    ScatterRows({.source = source, .addressing = addressing, .to = &rows, .reduce = reduce}, table);
    Combine(Binary::kMax, table, Filled(dtype, {}, ElementOf(least, dtype)), table);
    GatherRows(table, rows, addressing, spread);
  };

  // The two lower limits matter only if a whole segment is -∞. They make its result 0 / 1, not NaN.
  const double lowest = dtype == DType::kFloat32 ? std::numeric_limits<float>::lowest()
                                                 : std::numeric_limits<double>::lowest();
  const Tensor result = Tensor::Allocate(dtype, plan.shape());
  spread_reduction(call[0], Reduce::kMax, lowest);
  Combine(Binary::kSub, call[0], spread, result);
  Transform(Unary::kExp, result, result);
  spread_reduction(result, Reduce::kSum, 1);
  Combine(Binary::kDiv, result, spread, result);
  // A skipped row has gathered a total of 0, and no other row has. Its result must be 0 too.
  outputs[0] = Cast(rows.has_skips ? Selected(spread, result, spread) : result, plan.dtype());
}

constexpr OpDef kOps[] = {
    {.name = "segmentSoftmax",
     .inputs = {{"values"}, {"ids", Role::kIndices}},
     .outputs = kResult<SegmentSoftmaxType>,
     .required = SetOf(kCount),
     .optional = SetOf(kBounds, kDeterministic),
     .plan = PlanSegmentSoftmax,
     .run = RunSegmentSoftmax},
};

}  // namespace

OpTable SegmentSoftmaxOps() { return kOps; }

}  // namespace strew
