// Fails each allocation of each op in turn.
#include "ops/run.h"
#include "support/every_op.h"
#include "support/large.h"
#include "support/starve.h"

namespace strew::test {
namespace {

constexpr int kRounds = 24;

// Every other case is large enough for its indices to be remembered and grouped.
Case DrawPopulated(const OpDef& op, uint64_t seed, int round) {
  Choices choose(seed);
  Case drawn = round % 2 == 0 ? DrawCase(op, choose, 100) : DrawCase(op, choose, 20000, true);
  Populate(drawn, choose, drawn.attrs.bounds() >= Bounds::kClamp);
  return drawn;
}

struct Attempt {
  Case drawn;
  std::vector<const Tensor*> inputs = drawn.Inputs();
  Outputs outputs = Outputs(1);

  Call call() const { return {inputs, drawn.attrs}; }
};

// Earlier runs leave caches on the indices, which a failed allocation sheds.
Attempt Prepare(const Case& original, int earlier_runs) {
  Attempt attempt{DeepCopy(original)};
  while (earlier_runs-- > 0) Run(attempt.drawn);
  return attempt;
}

// How many attempts ran out of memory; nothing if the call fails anyway.
std::optional<size_t> Starve(const Case& original, int earlier_runs) {
  Outputs expected;
  if (ErrorOf([&] { expected = Run(DeepCopy(original)); })) return std::nullopt;
  return FailEachAllocation(
      [&] { return Prepare(original, earlier_runs); },
      [&](Attempt& attempt) { attempt.outputs = Run(*original.op, attempt.call()); },
      [&](const Attempt& attempt, bool succeeded) {
        RequireSameInputs(attempt.drawn, original);
        Require(AreSame(succeeded ? attempt.outputs : Run(attempt.drawn), expected),
                "the op still gives its result");
      });
}

class OutOfMemory : public OpTest {};

TEST_P(OutOfMemory, LeavesInputsIntactAndLeaksNothing) {
  int cases = 0;
  size_t stopped = 0;
  for (int round = 0; round < kRounds; ++round) {
    const Case original = DrawPopulated(op(), Seed(round), round);
    SCOPED_TRACE(original.Describe());
    std::optional<size_t> count;
    ASSERT_NO_THROW(count = Starve(original, round % 3));
    cases += count ? 1 : 0;
    stopped += count.value_or(0);
  }
  EXPECT_GT(cases, kRounds / 3);
  const bool only_aliases = op().Is(Trait::kView);
  EXPECT_EQ(stopped == 0, only_aliases);
}

STREW_FOR_EVERY_OP(OutOfMemory);

TEST(OutOfMemoryInLargeCalls, LeavesInputsIntactAndLeaksNothing) {
  for (const LargeKind& kind : LargeKinds()) {
    size_t stopped = 0;
    for (int round = 0; round < kind.rounds; round += 5) {
      const Case original = DrawLarge(kind, round);
      ASSERT_NO_THROW(stopped += Starve(original, round % 3).value_or(0)) << original.Describe();
    }
    EXPECT_GT(stopped, 0U) << kind.name;
  }
}

TEST(OutOfMemoryInPlace, ScatterIsAllOrNothing) {
  size_t stopped = 0;
  for (int round = 0; round < 8 * kRounds; ++round) {
    const Case original = DrawPopulated(*FindOp("scatter"), round, round);
    SCOPED_TRACE(original.Describe());
    Outputs expected;
    if (ErrorOf([&] { expected = test::Run(DeepCopy(original)); })) continue;
    const Tensor& before = original.operands[0]->tensor;
    const bool is_shared = round % 5 == 0;
    ASSERT_NO_THROW(stopped += FailEachAllocation(
                        [&] {
                          Attempt attempt = Prepare(original, round % 3);
                          if (is_shared) attempt.outputs[0] = *attempt.inputs[0];
                          return attempt;
                        },
                        [&](Attempt& attempt) {
                          Tensor* const targets[] = {&attempt.drawn.operands[0]->tensor};
                          RunInPlace(*original.op, attempt.call(), targets);
                        },
                        [&](const Attempt& attempt, bool succeeded) {
                          Require(AreSame(*attempt.inputs[0], succeeded ? expected[0] : before),
                                  "x holds all of the updates or none");
                          Require(!is_shared || AreSame(attempt.outputs[0], before),
                                  "an alias sees no change");
                        }));
  }
  EXPECT_GT(stopped, 0U);
}

}  // namespace
}  // namespace strew::test
