// Values are checked against a reference by the Jest suites. Here the sanitizers watch the same
// ops.
#include "support/checks.h"
#include "support/every_op.h"

namespace strew::test {
namespace {

constexpr int kRounds = 200;

class AnyCall : public OpTest {};

TEST_P(AnyCall, RunsCleanlyWhenValid) {
  int runs = 0;
  for (int round = 0; round < kRounds; ++round) {
    Choices choose(Seed(round));
    runs += CheckDrawnCall(op(), choose, 0) ? 1 : 0;
  }
  EXPECT_GT(runs, kRounds / 2) << "this op needs a recipe in support/recipes.cc";
}

TEST_P(AnyCall, RunsOrFailsCleanlyWhenDamaged) {
  int runs = 0;
  for (int round = 0; round < kRounds; ++round) {
    Choices choose(Seed(round));
    runs += CheckDrawnCall(op(), choose, 1 + round % 3) ? 1 : 0;
  }
  EXPECT_GT(runs, 0);
  EXPECT_LT(runs, kRounds);
}

STREW_FOR_EVERY_OP(AnyCall);

}  // namespace
}  // namespace strew::test
