// The gradients of gatherReduce with 'min', 'max' or 'prod', for the table and for the weights. It
// works through the edges a block at a time, so the gathered rows are never stored in full.
//
// An output is empty if that gradient is not wanted, or if there are no weights. The plan fills
// `source`, `index` and `reduce`.
#include <algorithm>

#include "core/error.h"
#include "dense/cotangent.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "indexing/addressing.h"
#include "indexing/derived_rows.h"
#include "indexing/edge_shares.h"
#include "indexing/scatter_rows.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

constexpr size_t kWeightsSlot = 4;

DType TableType(const Call& call) {
  RequireFloat(call[0].dtype, "a gradient");
  RequireIndices(call[2], "from");
  RequireIndices(call[3], "to");
  return IsFloat(call[1].dtype) ? call[1].dtype : call[0].dtype;
}

void PlanGatherReduceGrad(const Call& call, Plan& plan) {
  const Tensor& x = call[1];
  const Shape& edges = call[2].shape;
  const Tensor* weights = call.Optional(kWeightsSlot);
  plan.reduce = ReduceOf(call.attrs, Reduce::kMax, call[0].dtype);
  if (IsSum(plan.reduce) || plan.reduce == Reduce::kReplace)
    Fail(Code::kArgument, "reduce must be min, max or prod");
  RequirePickedShape(call[3], "to", edges);
  AddressRows(x, "x", edges, plan.source);
  AddressRows(call[0], "dy", edges, plan.index);
  Shape rows = x.shape;
  rows[0] = kUnknown;
  RequirePickedShape(call[0], "dy", rows);
  RequireWeightsShape(weights, edges, x.shape);
  plan.shape(0) = call.attrs.Flag(kWeightsOnly) ? Shape{0} : x.shape;
  plan.shape(1) = weights != nullptr ? weights->shape : Shape{0};
}

// Numbers the rows of a working table. If the real table has more rows than there are picks, the
// working table holds only the picked rows, so its size follows the edges and not the table.
struct Slots {
  Slots(const Rows& rows, const Addressing& addressing) {
    compact.slots = rows;
    if (addressing.rows > rows.count) compact = Compact(rows, addressing.rows);
    shape = {static_cast<int64_t>(std::min(addressing.rows, rows.count)),
             static_cast<int64_t>(addressing.width)};
  }

  CompactRows compact;
  Shape shape;
};

// Writes the working table `totals` into the full `table`, with zeros in the rows not picked.
void Expand(const Tensor& totals, const Slots& slots, Addressing addressing, const Tensor& table) {
  const Rows& addressed = slots.compact.addressed;
  if (!addressed.owned) return CastInto(totals, table);
  addressing.picks = addressed.count;
  ScatterRows({.source = Cast(totals, table.dtype),
               .addressing = addressing,
               .to = &addressed,
               .reduce = Reduce::kReplace},
              table);
}

void RunGatherReduceGrad(const Call& call, const Plan& plan, Tensor* outputs) {
  const Tensor& dy = call[0];
  const Tensor& x = call[1];
  Rows from = ResolveRows(call[2], "from", plan.source, call.attrs.bounds());
  Rows to = SkipEitherEnd(from, ResolveRows(call[3], "to", plan.index, call.attrs.bounds()));
  from = SkipEitherEnd(to, from);
  if (from.count == 0 || plan.index.width == 0) {
    Fill(outputs[0].Writable(), 0);
    return Fill(outputs[1].Writable(), 0);
  }
  const DType dtype = ComputeType(dy.dtype);
  const Tensor weights =
      call.Optional(kWeightsSlot) != nullptr ? Cast(call[kWeightsSlot], dtype) : Tensor();
  const size_t heads = weights.storage ? weights.size() / from.count : 1;
  if (heads > 1) {
    from = SplitByHeads(from, heads);
    to = SplitByHeads(to, heads);
  }
  const Addressing sources = SplitByHeads(plan.source, heads);
  const Slots targets(to, SplitByHeads(plan.index, heads));

  EdgeBlock block(from.count, sources.width);
  const auto weighted = [&](const Tensor& values) {
    return weights.storage ? Combined(Binary::kMul, values, block.ColumnOf(weights)) : values;
  };
  const auto messages = [&] { return weighted(block.Pick(x, from, dtype)); };
  const EdgeShares partials(block, messages, targets.compact.slots, targets.shape, plan.reduce,
                            dtype);

  // A row's gradient is summed over many blocks, so it is kept in float64 to stay accurate.
  const bool needs_table = !call.attrs.Flag(kWeightsOnly);
  const Slots slots(needs_table ? from : Rows(), sources);
  const Tensor totals = Filled(DType::kFloat64, slots.shape, 0);
  const Tensor dots = Tensor::Allocate(dtype, plan.shape(1));
  // An edge that is not the minimum or maximum has a gradient of 0, even if `dy` is infinite.
  const bool masks_losers = plan.reduce != Reduce::kProd && !IsFinite(dy);
  while (block.Next()) {
    const Tensor rows = block.Pick(x, from, dtype);
    const Tensor slopes = partials.Of(weighted(rows));
    Tensor shares = Combined(Binary::kGradMul, block.Pick(dy, to, slopes.dtype), slopes);
    if (masks_losers) shares = Selected(Cast(slopes, DType::kBool), shares, slopes);
    if (weights.storage) block.StoreDots(shares, rows, to, dots);
    if (!needs_table) continue;
    if (weights.storage) shares = Combined(Binary::kGradMul, shares, block.ColumnOf(weights));
    block.Put(shares, slots.compact.slots, Reduce::kSum, totals);
  }
  Expand(totals, slots, sources, outputs[0].Writable());
  outputs[1] = Cast(dots, plan.dtype(1));
}

constexpr OpDef kOps[] = {
    {.name = "gatherReduceGrad",
     .inputs = {{"dy"},
                {"x"},
                {"from", Role::kIndices},
                {"to", Role::kIndices},
                {"weights", Role::kData, Arity::kOptional}},
     .outputs = {{"dx", TableType}, {"dWeights", FirstInputType}},
     .required = SetOf(kReduce),
     .optional = SetOf(kBounds, kDeterministic, kWeightsOnly),
     .traits = Traits(kInternal),
     .plan = PlanGatherReduceGrad,
     .run = RunGatherReduceGrad},
};

}  // namespace

OpTable GatherReduceGradOps() { return kOps; }

}  // namespace strew
