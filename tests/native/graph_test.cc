#include <gtest/gtest.h>

#include <algorithm>

#include "bridges/bridge.h"
#include "graph/execution.h"
#include "support/graphs.h"
#include "support/starve.h"

namespace strew::test {
namespace {

TEST(AnyGraph, AgreesWithEagerCalls) {
  int runs = 0;
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    Choices choose(seed);
    ASSERT_NO_THROW(runs += CheckDrawnGraph(choose, AddAnyOps) ? 1 : 0) << "seed " << seed;
  }
  EXPECT_GT(runs, 500);
}

// How many of the regions that give the sketch's last node have whole blocks and then a tail.
int CountRegionsWithTails(const Sketch& sketch) {
  const ValueId outputs[] = {sketch.graph().size() - 1};
  Program program = Compile(sketch.graph(), outputs);
  Execution execution(program, sketch.Feeds());
  execution.NextStage();
  return static_cast<int>(std::ranges::count_if(execution.stage()->steps, [](const auto& step) {
    const auto& region = step->region;
    return region && region->rows > 2 * region->block_rows && region->rows % region->block_rows > 0;
  }));
}

TEST(AnyRegion, OfSeveralBlocksAgreesWithEagerCalls) {
  int runs = 0;
  int with_tails = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Choices choose(seed);
    const auto draw = [&](Sketch& sketch, Choices& /*choose*/) {
      sketch.AddRegion();
      with_tails += CountRegionsWithTails(sketch);
    };
    ASSERT_NO_THROW(runs += CheckDrawnGraph(choose, draw) ? 1 : 0) << "seed " << seed;
  }
  EXPECT_GT(runs, 200);
  EXPECT_GT(with_tails, 100);
}

TEST(EveryBridge, ConvertsAndRuns) {
  for (const Framework* framework : AllFrameworks()) {
    for (const Bridge& bridge : framework->bridges) {
      int runs = 0;
      for (uint64_t seed = 0; runs < 5 && seed < 20000; ++seed) {
        Choices choose(seed);
        bool converted = false;
        const bool has_run = CheckDrawnGraph(choose, [&](Sketch& sketch, Choices& /*choose*/) {
          converted = sketch.AddConversion(framework->name, bridge.type);
        });
        runs += converted && has_run ? 1 : 0;
      }
      EXPECT_GT(runs, 0) << framework->name << " " << bridge.type;
    }
  }
}

Graph Replay(std::span<const Sketch::Step> steps) {
  Graph graph;
  for (const Sketch::Step& step : steps) step(graph);
  return graph;
}

size_t StarveEachStep(std::span<const Sketch::Step> steps) {
  size_t stopped = 0;
  for (size_t at = 0; at < steps.size(); ++at) {
    const std::string before = Listing(Replay(steps.first(at)));
    const std::string after = Listing(Replay(steps.first(at + 1)));
    const auto inspect = [&](Graph& graph, bool succeeded) {
      if (!succeeded) {
        Require(Listing(graph) == before, "a failed call adds nothing");
        steps[at](graph);
      }
      Require(Listing(graph) == after, "the call can be made again");
    };
    stopped += FailEachAllocation([&] { return Replay(steps.first(at)); }, steps[at], inspect);
  }
  return stopped;
}

size_t StarveProgram(Sketch& sketch) {
  const std::vector<ValueId> outputs = sketch.DrawOutputs();
  const std::vector<const Tensor*> feeds = sketch.Feeds();
  const auto compile_and_run = [&](std::optional<Program>& program) {
    if (!program) program.emplace(Compile(sketch.graph(), outputs));
    return strew::Run(*program, feeds)[0];
  };
  std::optional<Program> first;
  Tensor expected;
  if (ErrorOf([&] { expected = compile_and_run(first); })) return 0;
  return FailEachAllocation([] { return std::optional<Program>(); }, compile_and_run,
                            [&](std::optional<Program>& program, bool /*succeeded*/) {
                              Require(AreSame(compile_and_run(program), expected),
                                      "the program still gives its result");
                            });
}

TEST(OutOfMemoryInGraphs, LeavesGraphsAndProgramsWorking) {
  size_t stopped_steps = 0;
  size_t stopped_programs = 0;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Choices choose(seed);
    const auto starve = [&](Sketch& sketch, Choices& /*choose*/) {
      (seed % 2 == 0 ? AddAnyOps : AddAnyConversions)(sketch, choose);
      stopped_steps += StarveEachStep(sketch.steps());
      stopped_programs += StarveProgram(sketch);
    };
    ASSERT_NO_THROW(CheckDrawnGraph(choose, starve)) << "seed " << seed;
  }
  EXPECT_GT(stopped_steps, 0U);
  EXPECT_GT(stopped_programs, 0U);
}

}  // namespace
}  // namespace strew::test
