// Where results go: over inputs that nobody else holds.
#include <algorithm>

#include "graph/add_op.h"
#include "graph/program.h"
#include "ops/rules.h"
#include "support/checks.h"
#include "support/every_op.h"

namespace strew::test {
namespace {

constexpr int kRounds = 40;

class Results : public OpTest {
 protected:
  // Calls `check(drawn, plan, expected)` for valid calls.
  template <class Check>
  static void ForValidCalls(const Check& check) {
    int runs = 0;
    for (int round = 0; round < kRounds; ++round) {
      Choices choose(Seed(round));
      Case drawn = DrawCase(op(), choose, round % 2 == 0 ? 60 : 5000);
      Populate(drawn, choose, false);
      Outputs expected;
      if (ErrorOf([&] { expected = test::Run(DeepCopy(drawn)); })) continue;
      SCOPED_TRACE(drawn.Describe());
      Plan plan;
      MakePlan(op(), {drawn.Inputs(), drawn.attrs}, plan);
      check(drawn, plan, expected);
      ++runs;
    }
    EXPECT_GT(runs, kRounds / 4);
  }
};

TEST_P(Results, GoOverSpareInputsOnlyIfNobodyElseHoldsThem) {
  int overwritten = 0;
  ForValidCalls([&](const Case& drawn, const Plan& plan, const Outputs& expected) {
    const std::vector<const Tensor*> inputs = drawn.Inputs();
    InputSet spare = 0;
    for (size_t slot = 0; slot < inputs.size(); ++slot) {
      if (inputs[slot] != nullptr) spare |= InputSet{1} << slot;
    }
    {
      const Case original = DeepCopy(drawn);
      const Case holder = drawn;  // NOLINT(performance-unnecessary-copy-initialization)
      EXPECT_TRUE(AreSame(RunOp(op(), {inputs, drawn.attrs}, plan, spare), expected));
      RequireSameInputs(holder, original);
    }
    const Outputs outputs = RunOp(op(), {inputs, drawn.attrs}, plan, spare);
    EXPECT_TRUE(AreSame(outputs, expected));
    overwritten += static_cast<int>(std::ranges::count_if(inputs, [&](const Tensor* input) {
      return input != nullptr && input->data() == outputs[0].data();
    }));
  });
  if (op().Is(Trait::kInPlace) || op().Is(Trait::kView)) EXPECT_GT(overwritten, 0);
}

STREW_FOR_EVERY_OP(Results);

TEST(Programs, WriteOverTheirOwnDeadValues) {
  const Tensor x = Filled(DType::kFloat32, {100000}, ElementOf(2, DType::kFloat32));
  Graph graph;
  graph.AddInput("x", {{x.shape, x.dtype, {}}}, kDefaultLayout);
  const Entry inputs[] = {{"", "x", {}}};
  const String outputs[] = {"x"};
  // So many take several regions.
  for (int step = 0; step < 601; ++step) AddOp(graph, "neg", inputs, outputs, {});
  const ValueId wanted[] = {graph.Require("x")};
  Program program = Compile(graph, wanted);

  const Tensor* const feeds[] = {&x};
  const MemoryLimit room_for_one(x.bytes() + x.bytes() / 4);
  EXPECT_EQ(strew::Run(program, feeds)[0].data<float>()[999], -2);
  EXPECT_EQ(x.data<float>()[999], 2);
}

}  // namespace
}  // namespace strew::test
