// gatherDot: dot products of pairs of rows, which are read in place.
//
// Its plan fills `source` for `aIds` and `index` for `bIds`. `walks[0]` broadcasts the two lists of
// ids against each other. `split` is [pairs of rows, dot products in each pair, length of each
// product].
#include <algorithm>

#include "core/error.h"
#include "dense/elementwise.h"
#include "dense/exact_totals.h"
#include "dense/map.h"
#include "indexing/addressing.h"
#include "indexing/derived_rows.h"
#include "indexing/dot_rows.h"
#include "indexing/index_cache.h"
#include "indexing/load_rows.h"
#include "ops/integer_totals.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/tables.h"

namespace strew {
namespace {

using enum Attr;

constexpr TableSlots kA{0, 4, kABits};
constexpr TableSlots kB{2, 6, kBBits};

DType TermType(const Call& call) { return Promote(TableType(call, kA), TableType(call, kB)); }

DType GatherDotType(const Call& call) {
  RequireIndices(call[1], "aIds");
  RequireIndices(call[3], "bIds");
  return CountingSumType(call, TermType(call));
}

void PlanGatherDot(const Call& call, Plan& plan) {
  SkipFillOf(call.attrs, plan.dtype());
  const Shape a = TableShape(call, kA);
  const Shape b = TableShape(call, kB);
  bool agree = a.rank() >= 2 && a.rank() == b.rank();
  for (int axis = 1; agree && axis < a.rank(); ++axis) agree = SizesAgree(a[axis], b[axis]);
  if (!agree) {
    Fail(Code::kShape,
         "a has shape {} and b {}, but they need rows of one shape, with at least one axis", a, b);
  }
  AddressRows(call[0], "a", call[1].shape, plan.source);
  AddressRows(call[2], "b", call[3].shape, plan.index);
  const Shape picks = Broadcast(call[1].shape, call[3].shape);
  const Tensor* const ids[] = {&call[1], &call[3]};
  plan.walks[0] = BroadcastWalk(picks, ids);
  plan.shape() = picks;
  for (int axis = 1; axis < a.rank() - 1; ++axis) plan.shape().Append(KnownOf(a[axis], b[axis]));
  plan.split = {picks.Count(), a.Count(1, a.rank() - 1), a.Count(a.rank() - 1)};
}

// The MagnitudeBits of the picked rows, or of the whole table if that is less to read.
int MagnitudeBitsOfPicks(const Tensor& table, const Rows& rows, const Addressing& addressing) {
  if (addressing.rows <= rows.count || table.size() == 0) return CachedMagnitudeBits(table);
  const RowLoader loader(table, nullptr, addressing.width, table.dtype, rows.count);
  int bits = 0;
  for (size_t first = 0; first < rows.count; first += loader.capacity()) {
    const size_t count = std::min(loader.capacity(), rows.count - first);
    bits = std::max(bits, MagnitudeBits(loader.Load(rows.data + first, count), table.dtype,
                                        count * addressing.width));
  }
  return bits;
}

void DotPairs(const Call& call, const Plan& plan, Tensor& output, OverflowWatch* watch) {
  const Rows a_rows = ResolveRows(call[1], "aIds", plan.source, call.attrs.bounds());
  const Rows b_rows = ResolveRows(call[3], "bIds", plan.index, call.attrs.bounds());
  if (watch != nullptr && !HoldsSum(plan.dtype(), plan.split.inner,
                                    MagnitudeBitsOfPicks(call[0], a_rows, plan.source) +
                                        MagnitudeBitsOfPicks(call[2], b_rows, plan.index))) {
    watch->Report(false);
    // The exact totals will come without the fill, so with one these dots are still needed.
    if (!call.attrs.Has(kFill)) return;
  }
  const DType dtype = WideComputeType(plan.dtype());
  const Tensor dots =
      dtype == plan.dtype() ? output.Writable() : Tensor::Allocate(dtype, plan.shape());
  if (dots.size() > 0) {
    DotRows(call[0], BroadcastRows(a_rows, plan.walks[0], 0), call[2],
            BroadcastRows(b_rows, plan.walks[0], 1), plan.split.length, plan.split.inner, dots,
            {.a_coded = CodesOf(call, kA, dtype).get(),
             .b_coded = CodesOf(call, kB, dtype).get(),
             .fill = ConvertElement(SkipFillOf(call.attrs, plan.dtype()), plan.dtype(), dtype),
             .cotangent = call.attrs.cotangent()});
  }
  output = Cast(dots, plan.dtype());
}

void RunGatherDot(const Call& call, const Plan& plan, Tensor* outputs) {
  RunTotals(DotPairs, {TermType(call), plan.split.inner, kA.table, kB.table}, call, plan,
            outputs[0]);
}

constexpr OpDef kOps[] = {
    {.name = "gatherDot",
     .inputs = {{"a", Role::kOperand},
                {"aIds", Role::kIndices},
                {"b", Role::kOperand},
                {"bIds", Role::kIndices},
                {"aScales", Role::kData, Arity::kOptional},
                {"aBiases", Role::kData, Arity::kOptional},
                {"bScales", Role::kData, Arity::kOptional},
                {"bBiases", Role::kData, Arity::kOptional}},
     .outputs = kResult<GatherDotType>,
     .optional = SetOf(kBounds, kDType, kABits, kBBits, kFill, kFillRemainder, kCotangent),
     .traits = Traits(Trait::kReducesPicks),
     .plan = PlanGatherDot,
     .run = RunGatherDot},
};

}  // namespace

OpTable GatherDotOps() { return kOps; }

}  // namespace strew
