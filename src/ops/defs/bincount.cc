// bincount. Its plan fills `index`.
#include "core/error.h"
#include "dense/exact_totals.h"
#include "indexing/addressing.h"
#include "indexing/rows.h"
#include "kernels/cells.h"
#include "kernels/copy.h"
#include "kernels/masks.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/segments.h"

namespace strew {
namespace {

using enum Attr;

constexpr size_t kMaskSlot = 1;

DType BincountType(const Call& call) {
  RequireIndices(call[0], "ids");
  return DType::kInt32;
}

void PlanBincount(const Call& call, Plan& plan) {
  RequireMaskOfIds(call.Optional(kMaskSlot), call[0].shape);
  plan.shape() = AddressSegments(CountOf(call.attrs), {}, 0, call[0].shape, plan.index);
}

void RunBincount(const Call& call, const Plan& plan, Tensor* outputs) {
  const Bounds bounds = call.attrs.bounds();
  const Tensor* const mask = call.Optional(kMaskSlot);
  Tensor& counts = outputs[0];
  counts.storage = Buffer::Of<uint32_t>(uint64_t{plan.index.rows} + kSpareRows);
  FillElements(counts.data(), 0, sizeof(uint32_t), plan.index.rows + kSpareRows);
  const auto count = [&](const Rows& rows, size_t /*first*/) {
    CountCells(rows.data, rows.count, rows.has_skips, plan.index.rows, counts.data<uint32_t>());
  };
  if (PrefersStreaming(call[0], plan.index, bounds, mask)) {
    StreamRows(call[0], "ids", plan.index, bounds, 0, count, mask);
  } else {
    count(ResolveMaskedRows(call[0], "ids", plan.index, bounds, mask), 0);
  }
  // The counters are unsigned, and there can be more ids than int32 holds.
  if (!HoldsSum(counts.dtype, plan.index.picks, 0) &&
      MagnitudeBits({counts.shape, DType::kUint32, counts.storage}) > MagnitudeBits(counts.dtype)) {
    Fail(Code::kDType, "a count does not fit int32; use segmentReduce with the option dtype");
  }
}

// A scatter of ones. A region does not check the counts, so they must be sure to fit.
InstructionId BincountFormula(const Call& call, const Plan& plan, Formula& formula) {
  const Addressing& addressing = plan.index;
  if (!HoldsSum(plan.dtype(), addressing.picks, 0)) return kNoInstruction;
  Instruction scatter{Opcode::kScatter, plan.dtype(), addressing.rows, addressing.picks};
  scatter.bounds = call.attrs.bounds();
  scatter.operands[0] = call.Optional(kMaskSlot) != nullptr
                            ? formula.ResolveMasked(0, kMaskSlot, addressing, scatter.bounds)
                            : formula.Resolve(0, addressing, scatter.bounds);
  scatter.bounds = formula[scatter.operands[0]].bounds;
  scatter.operands[1] = formula.Constant(1, plan.dtype(), addressing.picks);
  scatter.addressing = formula[scatter.operands[0]].addressing;
  return formula.Add(scatter);
}

constexpr OpDef kOps[] = {
    {.name = "bincount",
     .inputs = {{"ids", Role::kIndices}, kMaskInput},
     .outputs = kResult<BincountType>,
     .required = SetOf(kCount),
     .optional = SetOf(kBounds),
     .plan = PlanBincount,
     .run = RunBincount,
     .formula = BincountFormula},
};

}  // namespace

OpTable BincountOps() { return kOps; }

}  // namespace strew
