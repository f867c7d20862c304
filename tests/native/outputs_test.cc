// Ops with several outputs, of several dtypes, and with shapes that depend on values.
#include <gtest/gtest.h>

#include "graph/add_op.h"
#include "graph/program.h"
#include "ops/rules.h"
#include "support/checks.h"

namespace strew::test {
namespace {

DType Float64Type(const Call& /*call*/) { return DType::kFloat64; }

// For an int32 `n`: n ones in int32, a scalar of float64, and 2n ones in int32.
constexpr OpDef kOnes = {
    .name = "ones",
    .inputs = kOnlyX,
    .outputs = {{"few", Int32Type}, {"scalar", Float64Type}, {"many", Int32Type}},
    .traits = Traits(Trait::kShapeFromValues),
    .plan = [](const Call& /*call*/, Plan& plan) { plan.shape(0) = plan.shape(2) = {kUnknown}; },
    .run =
        [](const Call& call, const Plan& /*plan*/, Tensor* outputs) {
          outputs[0] = Filled(DType::kInt32, {call[0].IntegerAt(0)}, 1);
          Fill(outputs[1].Writable(), 0);
          outputs[2] = Filled(DType::kInt32, {2 * call[0].IntegerAt(0)}, 1);
        },
};

Graph WithOnes() {
  Graph graph;
  Operation operation;
  operation.def = &kOnes;
  operation.operands = {{graph.AddInput("n", {{{}, DType::kInt32, {}}}, kDefaultLayout)}};
  const String names[] = {"few", "scalar", "many"};
  graph.AddOperation(operation, names);
  return graph;
}

Tensor RunWith(Program& program, int n) {
  const Tensor feed = Filled(DType::kInt32, {}, n);
  const Tensor* const feeds[] = {&feed};
  return strew::Run(program, feeds)[0];
}

TEST(Outputs, EachHaveTheirOwnDTypeAndShape) {
  const Graph graph = WithOnes();
  EXPECT_EQ(graph.value(graph.Require("few")).tensor.shape, Shape{kUnknown});
  EXPECT_EQ(graph.value(graph.Require("scalar")).tensor.dtype, DType::kFloat64);
  EXPECT_EQ(graph.value(graph.Require("many")).tensor.dtype, DType::kInt32);
}

TEST(Outputs, InTheMiddleKeepTheirOpAlive) {
  const Graph graph = WithOnes();
  const ValueId wanted[] = {graph.Require("scalar")};
  Program program = Compile(graph, wanted);
  EXPECT_TRUE(AreSame(RunWith(program, 3), Filled(DType::kFloat64, {}, 0)));
}

TEST(Plans, AfterAShapeThatDependsOnValuesFollowIt) {
  Graph graph = WithOnes();
  const Entry twice[] = {{"", "many", {}}, {"", "many", {}}};
  const String many[] = {"many"};
  AddOp(graph, "add", twice, many, {});
  const ValueId wanted[] = {AddOp(graph, "sum", std::span(twice).first(1), many, {})};
  Program program = Compile(graph, wanted);
  for (const int n : {5000, 5000, 3, 0, 3, 5000})
    EXPECT_EQ(RunWith(program, n).IntegerAt(0), 4 * n);
}

}  // namespace
}  // namespace strew::test
