#include "graph/control.h"

#include <gtest/gtest.h>

#include <optional>

#include "dense/fill.h"
#include "graph/program.h"
#include "support/starve.h"

namespace strew::test {
namespace {

using enum DType;
using Names = std::vector<String>;

void Declare(Graph& graph, const char* name, DType dtype, const Shape& shape) {
  graph.AddInput(name, {{shape, dtype, {}}}, kDefaultLayout);
}

void Add(Graph& graph, const char* op, const Names& inputs, const char* output, Attrs attrs = {}) {
  std::vector<Entry> entries;
  for (const String& input : inputs) entries.push_back({"", input, {}});
  AddOp(graph, op, entries, Names{output}, attrs);
}

// Each trip doubles `sum` in a branch, and adds its number to a sequence and to a stack.
Program CompileLoop() {
  Graph doubling;
  Declare(doubling, "x", kInt64, {});
  Add(doubling, "add", {"x", "x"}, "y");
  const Entry doubled[] = {{"", "y", {}}};
  const Body branches[] = {{&doubling, doubled}, {&doubling, doubled}};

  Graph body;
  Declare(body, "trip", kInt64, {});
  Declare(body, "go", kBool, {});
  Declare(body, "sum", kInt64, {});
  Declare(body, "list", kUint8, {kUnknown});
  AddControl(body, Names{"go", "sum", "trip"}, branches, Names{"twice"});
  Add(body, "sequenceInsert", {"list", "trip"}, "longer");
  const Entry results[] = {{"", "go", {}},
                           {"carried", "twice", {}},
                           {"appended", "longer", {}},
                           {"stacked", "trip", Tensor::Allocate(kInt64, {0})}};
  const Body loop[] = {{&body, results}};

  Graph graph;
  Declare(graph, "n", kInt64, {});
  graph.AddConstant("none", Tensor::Allocate(kUint8, {0}), kDefaultLayout);
  AddControl(graph, Names{"n", "", "n", "none"}, loop, Names{"sum", "list", "stack"});
  Add(graph, "sequenceJoin", {"list"}, "joined",
      Attrs().Set(Attr::kKeepDims, true).Set(Attr::kDType, kInt64));
  const ValueId outputs[] = {graph.Find("sum"), graph.Find("joined"), graph.Find("stack")};
  return Compile(graph, outputs);
}

TEST(OutOfMemoryInLoops, LeavesTheProgramWorking) {
  const Tensor three = Filled(kInt64, {}, 3);
  const Tensor* const feeds[] = {&three};
  const auto compile_and_run = [&](std::optional<Program>& program) {
    if (!program) program.emplace(CompileLoop());
    return strew::Run(*program, feeds);
  };
  const auto inspect = [&](std::optional<Program>& program, bool /*succeeded*/) {
    const Array<Tensor> outputs = compile_and_run(program);
    Require(outputs[0].IntegerAt(0) == 24, "the carried value is doubled by each trip");
    Require(outputs[1].shape == Shape{3} && outputs[1].IntegerAt(2) == 2, "all are appended");
    Require(AreSame(outputs[1], outputs[2]), "all are stacked");
  };
  std::optional<Program> first;
  inspect(first, true);
  EXPECT_GT(FailEachAllocation([] { return std::optional<Program>(); }, compile_and_run, inspect),
            100U);
}

}  // namespace
}  // namespace strew::test
