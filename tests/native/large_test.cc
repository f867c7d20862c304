// A first use of indices, later uses and threads each take their own path through a large call.
#include "support/large.h"

#include <gtest/gtest.h>

#include "support/threads.h"

namespace strew::test {
namespace {

class LargeCall : public testing::TestWithParam<LargeKind> {};

TEST_P(LargeCall, GivesTheSameBitsOnEveryPath) {
  int runs = 0;
  for (int round = 0; round < GetParam().rounds; ++round) {
    const Case drawn = DrawLarge(GetParam(), round);
    SCOPED_TRACE(drawn.Describe());
    bool has_run = false;
    ASSERT_NO_THROW(has_run = CheckRun(drawn));
    if (!has_run) continue;
    ++runs;
    const Outputs expected = test::Run(drawn);
    const Threads threads(2 + round % 3);
    const Case fresh = DeepCopy(drawn);
    for (const char* use : {"first", "second", "third"}) {
      EXPECT_TRUE(AreSame(test::Run(fresh), expected)) << use << " use on threads";
    }
  }
  EXPECT_GT(runs, GetParam().rounds * 3 / 4);
}

INSTANTIATE_TEST_SUITE_P(, LargeCall, testing::ValuesIn(LargeKinds().begin(), LargeKinds().end()),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace strew::test
