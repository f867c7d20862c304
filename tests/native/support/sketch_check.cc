#include <algorithm>

#include "graph/execution.h"
#include "support/checks.h"
#include "support/heap.h"
#include "support/sketch.h"

namespace strew::test {
namespace {

// As a host does whose GPU has no kernels.
Array<Tensor> RunPlaced(Program& program, Feeds feeds) {
  Execution execution(program, feeds);
  const auto choose = [](StageBuilder& builder) {
    const auto no_kernel = [](const Step& /*step*/) { return false; };
    const auto nothing_there = [](ValueId /*slot*/) { return false; };
    PlaceByCost(builder, {no_kernel, nothing_there, nothing_there}, Costs());
  };
  const Placer placer{choose};
  do {
    execution.NextStage(&placer);
    while (execution.step() != nullptr) execution.RunStep();
  } while (!execution.stage()->is_last);
  return execution.Finish();
}

// Fusion may add floats in another order, and leave a float16 product unrounded.
bool MayRoundOtherwise(const Graph& graph) {
  return std::ranges::any_of(graph.operations(), [&](const Operation& operation) {
    const OpDef& op = *operation.def;
    const bool adds =
        op.Is(Trait::kReducesAxes) || op.Is(Trait::kScatter) || op.Is(Trait::kRowWise);
    return adds && IsFloat(graph.value(operation.outputs[0]).tensor.dtype);
  });
}

void RequireInferred(const Tensor& result, const Value& inferred) {
  Require(result.storage && result.dtype == inferred.tensor.dtype &&
              (!inferred.has_rank || ShapesAgree(result.shape, inferred.tensor.shape)),
          "a result has the dtype and shape that the graph inferred");
}

}  // namespace

bool CheckProgram(Sketch& sketch) {
  const std::vector<ValueId> outputs = sketch.DrawOutputs();
  const std::vector<const Tensor*> feeds = sketch.Feeds();
  Array<Tensor> first;
  bool may_round_otherwise = false;
  const std::optional<Error> error = ErrorOf([&] {
    Program program = Compile(sketch.graph(), outputs);
    SetFreshByte(0xFF);
    first = strew::Run(program, feeds);
    SetFreshByte(0);
    may_round_otherwise = MayRoundOtherwise(sketch.graph());
    for (const auto& again : {strew::Run(program, feeds), RunPlaced(program, feeds)}) {
      for (size_t at = 0; at < outputs.size(); ++at) {
        Require(AreSame(again[at], first[at]), "every run gives the same bits");
      }
    }
  });
  if (error) {
    const auto has_eager = [&](ValueId id) { return bool{sketch.Eager(id).storage}; };
    if (error->code == Code::kMemory ||
        (first.empty() && !std::ranges::all_of(outputs, has_eager))) {
      return false;
    }
    throw Violation(Format("a program failed where others succeed: {}", error->message));
  }
  for (size_t at = 0; at < outputs.size(); ++at) {
    RequireInferred(first[at], sketch.graph().value(outputs[at]));
    const Tensor eager = sketch.Eager(outputs[at]);
    Require(!eager.storage || may_round_otherwise || AreSame(first[at], eager),
            "a program gives what eager calls give");
  }
  return true;
}

}  // namespace strew::test
