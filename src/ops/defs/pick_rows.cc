// pickRows, which gradient rules use. For each pick it gives the row of a table of shape `xShape`
// that the pick addresses, or -1 if the pick is skipped, is masked out, or is `paddingIndex`.
//
// With `compact`, if the table has more rows than there are picks, the picked rows are renumbered
// from 0, so that they index a smaller table. The plan fills `index`.
#include "core/error.h"
#include "indexing/addressing.h"
#include "indexing/derived_rows.h"
#include "kernels/copy.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/segments.h"

namespace strew {
namespace {

using enum Attr;

DType PickRowsType(const Call& call) {
  RequireIndices(call[0], "indices");
  return DType::kInt32;
}

uint32_t Padding(const Call& call, const Plan& plan) {
  const Shape& table = call.attrs.List(kXShape);
  return PaddingOf(call.attrs, table.IsKnown() ? static_cast<int64_t>(plan.index.rows) : kUnknown);
}

void PlanPickRows(const Call& call, Plan& plan) {
  const Shape& table = call.attrs.List(kXShape);
  const Shape& indices = call[0].shape;
  const Scheme scheme = call.attrs.Choice(kScheme, Scheme::kAxis);
  CheckShape(table);
  RequireMaskOfIds(call.Optional(1), indices);
  if (call.Optional(1) != nullptr && scheme != Scheme::kAxis)
    Fail(Code::kArgument, "only ids along an axis take a mask");
  plan.shape().Append(indices, 0, indices.rank() - (scheme == Scheme::kCoordinates ? 1 : 0));
  if (scheme == Scheme::kAxis) {
    AddressAxis(table, indices, call.attrs.Integer(kAxis), 0, plan.index);
  } else if (scheme == Scheme::kElements) {
    AddressElements(table, indices, call.attrs.Integer(kAxis), plan.index);
  } else if (HasKnownDepth(indices)) {
    AddressCoordinates(table, indices, 0, plan.index);
  }
  plan.index.width = 1;
  Padding(call, plan);
}

void RunPickRows(const Call& call, const Plan& plan, Tensor* outputs) {
  Rows rows =
      ResolveMaskedRows(call[0], "indices", plan.index, call.attrs.bounds(), call.Optional(1));
  if (call.attrs.Has(kPaddingIndex)) rows = WithoutRow(rows, Padding(call, plan));
  if (call.attrs.Flag(kCompact) && plan.index.rows > rows.count)
    rows = Compact(rows, plan.index.rows).slots;
  // If the indices already are the row numbers, share their storage, and with it their index cache.
  if (!rows.owned && rows.count > 0) return RunView(call, plan, outputs);
  CopyBytes(outputs[0].Writable().data(), rows.data, outputs[0].bytes());
}

constexpr OpDef kOps[] = {
    {.name = "pickRows",
     .inputs = {{"indices", Role::kIndices}, kMaskInput},
     .outputs = kResult<PickRowsType>,
     .required = SetOf(kXShape),
     .optional = SetOf(kScheme, kAxis, kBounds, kCompact, kPaddingIndex),
     .traits = Traits(Trait::kInternal),
     .plan = PlanPickRows,
     .run = RunPickRows},
};

}  // namespace

OpTable PickRowsOps() { return kOps; }

}  // namespace strew
