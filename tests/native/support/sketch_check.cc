#include <algorithm>

#include "graph/execution.h"
#include "support/checks.h"
#include "support/heap.h"
#include "support/sketch.h"

namespace strew::test {
namespace {

// As the host does when it places some steps on a GPU.
std::vector<Tensor> RunInSteps(const Program& program, Feeds feeds) {
  Execution execution(program, WithFeeds(program, feeds));
  for (size_t at = 0; at < program.steps.size(); ++at) execution.Foresee(at);
  for (size_t at = 0; at < program.steps.size(); ++at) execution.RunStep(at);
  std::vector<Tensor> outputs;
  for (const ValueId slot : program.outputs) outputs.push_back(execution.values[slot].tensor);
  return outputs;
}

// A fused sum over an axis adds in another order, and a fused float16 product is not rounded.
bool MayRoundOtherwise(const Program& program) {
  // A chain of constants ran while compiling, and left no record of how.
  int32_t folded = program.chain_count;
  for (size_t at = 0; at < program.steps.size(); ++at) {
    folded -= program.steps[at].part == Part::kReduce ? 1 : 0;
  }
  const auto has_fusion = [&](Fusion fusion) {
    return folded > 0 || std::ranges::count(program.fusions, fusion) > 0;
  };
  const auto has_dtype = [&](auto test) {
    return std::ranges::any_of(program.values, test,
                               [](const Value& value) { return value.tensor.dtype; });
  };
  return (has_fusion(Fusion::kBags) && has_dtype(IsFloat)) ||
         (has_fusion(Fusion::kEdges) && has_dtype([](DType x) { return x == DType::kFloat16; }));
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
  std::vector<Tensor> first;
  bool may_round_otherwise = false;
  const std::optional<Error> error = ErrorOf([&] {
    Program program = Compile(sketch.graph(), outputs);
    SetFreshByte(0xFF);
    first = strew::Run(program, feeds);
    SetFreshByte(0);
    may_round_otherwise = MayRoundOtherwise(program);
    for (const auto& again : {strew::Run(program, feeds), RunInSteps(program, feeds)}) {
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
