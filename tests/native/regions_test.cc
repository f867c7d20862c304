// Each op's formula, as a region of its own, against the op's run.
#include <numeric>

#include "regions/builder.h"
#include "regions/layout.h"
#include "support/checks.h"
#include "support/every_op.h"
#include "support/threads.h"

namespace strew::test {
namespace {

// Empty where the call has no formula.
std::optional<Region> RegionOf(const OpDef& op, const Call& call, const Plan& plan) {
  const auto is_empty = [](const Tensor* input) { return input != nullptr && input->size() == 0; };
  if (std::ranges::any_of(call.inputs, is_empty) || plan.shape().Count() == 0) return std::nullopt;
  Formula formula(call.inputs);
  const InstructionId result = op.formula(call, plan, formula);
  if (result == kNoInstruction) return std::nullopt;
  size_t rows = 0;
  for (const Instruction& instruction : formula.instructions)
    rows = std::gcd(rows, instruction.rows);
  std::vector<RegionBuilder::Source> sources(call.inputs.size());
  for (size_t slot = 0; slot < sources.size(); ++slot)
    sources[slot].input = static_cast<int32_t>(slot);
  RegionBuilder builder;
  builder.Store(builder.Add(formula, result, sources), 0);
  return LayOut(builder.instructions(), rows, std::vector<uint8_t>(sources.size()));
}

class Formulas : public OpTest {};

TEST_P(Formulas, GiveWhatTheRunGivesOnAnyThreads) {
  if (op().formula == nullptr) return;
  // A float reduction along an axis may add in another order.
  const bool reorders =
      op().Is(Trait::kReducesAxes) || op().Is(Trait::kRowWise) || op().Is(Trait::kMatrixProduct);
  int regions = 0;
  for (int round = 0; round < 60; ++round) {
    Choices choose(Seed(round));
    const bool is_large = round % 20 == 0;
    Case drawn = DrawCase(op(), choose, is_large ? 100000 : 100 * round, is_large);
    Populate(drawn, choose, drawn.attrs.bounds() >= Bounds::kClamp);
    const std::vector<const Tensor*> inputs = drawn.Inputs();
    const Call call{inputs, drawn.attrs};
    Plan plan;
    Outputs expected;
    if (ErrorOf([&] { expected = test::Run(drawn); })) continue;
    MakePlan(op(), call, plan);
    const std::optional<Region> region = RegionOf(op(), call, plan);
    if (!region) continue;
    ++regions;
    Outputs alone = plan.outputs;
    RunRegion(*region, inputs, alone);
    // A narrow scatter may sum float32 in float64, or many picks in other parts than the eager op.
    const bool accumulates = std::ranges::any_of(region->instructions, [](const Instruction& x) {
      return x.opcode == Opcode::kAccumulate && x.reduce == Reduce::kSum;
    });
    const bool is_float32_sum = plan.dtype() == DType::kFloat32 && plan.reduce == Reduce::kSum;
    const bool rounds_otherwise = reorders || (accumulates && (is_large || is_float32_sum));
    if (!rounds_otherwise || !IsFloat(plan.dtype()))
      EXPECT_TRUE(AreSame(alone, expected)) << drawn.Describe();
    if (!is_large) continue;
    const Threads threads(3);
    Outputs shared = plan.outputs;
    RunRegion(*region, inputs, shared);
    EXPECT_TRUE(AreSame(shared, alone)) << drawn.Describe();
  }
  EXPECT_GT(regions, 0);
}

STREW_FOR_EVERY_OP(Formulas);

}  // namespace
}  // namespace strew::test
