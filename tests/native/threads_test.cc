// The counters here are plain on purpose: only the pool orders their use, which TSan then checks.
#include "support/threads.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "support/every_op.h"

namespace strew::test {
namespace {

constexpr uint64_t kHeavy = uint64_t{1} << 20;

bool VisitsEachOnce(size_t count) {
  std::vector<int> visits(count);
  ParallelFor(count, kHeavy, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) ++visits[i];
  });
  return std::ranges::all_of(visits, [](int times) { return times == 1; });
}

TEST(Pool, CoversEveryRangeOnceInJobsThatFollowClosely) {
  const Threads threads(4);
  for (size_t job = 0; job < 5000; ++job) ASSERT_TRUE(VisitsEachOnce(job % 70)) << job;
}

// Each task waits for the other, so the job ends only if a worker takes one.
TEST(Pool, WakesAWorkerAfterAnyPause) {
  const Threads threads(2);
  for (const int pause : {0, 1, 10, 500}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(pause));
    std::atomic<int> arrived = 0;
    std::thread::id ids[2];
    ParallelFor(2, kHeavy, [&](size_t begin, size_t /*end*/) {
      ids[begin] = std::this_thread::get_id();
      for (++arrived; arrived < 2;) std::this_thread::yield();
    });
    EXPECT_NE(ids[0], ids[1]);
  }
}

TEST(Pool, GrowsStopsAndStartsAgain) {
  for (int round = 0; round < 10; ++round) {
    const Threads threads(2);
    EXPECT_TRUE(VisitsEachOnce(100));
    EXPECT_EQ(StartThreads(5), 5);
    EXPECT_TRUE(VisitsEachOnce(100));
  }
  EXPECT_EQ(ThreadCount(), 1);
  EXPECT_TRUE(VisitsEachOnce(100));
}

class Threaded : public OpTest {};

TEST_P(Threaded, GivesTheBitsOfOneThread) {
  // Indexing ops have the most ways to split their work.
  const int rounds = (op().optional & SetOf(Attr::kBounds)) != 0 ? 10 : 3;
  int runs = 0;
  for (int round = 0; runs < rounds && round < 10 * rounds; ++round) {
    Choices choose(Seed(round));
    Case drawn = DrawCase(op(), choose, 200000, true);
    Populate(drawn, choose, drawn.attrs.bounds() >= Bounds::kClamp);
    Outputs expected;
    if (ErrorOf([&] { expected = test::Run(DeepCopy(drawn)); })) continue;
    ++runs;
    const Threads threads(2 + round % 3);
    for (const char* use : {"first", "second"}) {
      EXPECT_TRUE(AreSame(test::Run(drawn), expected)) << use << " use: " << drawn.Describe();
    }
  }
  EXPECT_EQ(runs, rounds);
}

STREW_FOR_EVERY_OP(Threaded);

}  // namespace
}  // namespace strew::test
