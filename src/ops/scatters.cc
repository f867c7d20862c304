#include "ops/scatters.h"

#include "indexing/scatter_path.h"
#include "ops/integer_totals.h"
#include "ops/rules.h"
#include "regions/accumulate.h"

namespace strew {

Start StartOfUpdate(const Attrs& attrs) {
  return attrs.Flag(Attr::kIncludeSelf, true) ? Start::kSelf : Start::kOverwrite;
}

InstructionId AddScatter(const Call& call, const Plan& plan, Formula& formula, size_t indices,
                         size_t updates, bool is_total) {
  const Addressing& addressing = plan.index;
  const bool has_table = call.inputs.size() == 3 && !is_total;
  const ScatterJob job{.source = call[updates],
                       .addressing = addressing,
                       .reduce = plan.reduce,
                       .start = has_table ? StartOfUpdate(call.attrs) : Start::kFill,
                       .fill = FillOf(call.attrs, plan.dtype())};
  // The terms of an exact total are widened to its dtype. If it could still overflow, a region can
  // check it only by keeping it in 64 bits, as it does for narrow sums of 32 bits.
  const bool is_exact = is_total && MustBeExact(call, plan);
  const bool needs_check = is_exact && MayOverflow(call, plan, job.source.dtype, addressing.picks);
  const bool can_check =
      SizeOf(plan.dtype()) == 4 && PrefersAccumulating(addressing, job.reduce, plan.dtype());
  if (is_exact ? needs_check && !can_check : job.source.dtype != plan.dtype())
    return kNoInstruction;
  if (uint64_t{addressing.picks} * addressing.width > kMaxElements ||
      ChooseScatterPath(job, plan.outputs[0], {PickSource::kRegion}) != ScatterPath::kStreamed) {
    return kNoInstruction;
  }
  Instruction scatter{Opcode::kScatter, plan.dtype(), plan.shape().Count(), addressing.picks};
  scatter.bounds = call.attrs.bounds();
  scatter.operands[0] = is_total && call.Optional(2) != nullptr
                            ? formula.ResolveMasked(indices, 2, addressing, scatter.bounds)
                            : formula.Resolve(indices, addressing, scatter.bounds);
  scatter.bounds = formula[scatter.operands[0]].bounds;
  scatter.operands[1] = job.source.rank() > 0
                            ? formula.Cast(formula.ByRows(updates), plan.dtype())
                            : formula.Broadcast(updates,
                                                {static_cast<int64_t>(addressing.picks),
                                                 static_cast<int64_t>(addressing.width)},
                                                plan.dtype());
  if (has_table) scatter.operands[2] = formula.Whole(0);
  scatter.addressing = formula[scatter.operands[0]].addressing;
  scatter.reduce = job.reduce;
  scatter.start = job.start;
  scatter.fill = job.fill;
  scatter.is_exact = needs_check;
  return formula.Add(scatter);
}

}  // namespace strew
