// Compiling and running programs. Each call that returns an int returns a status.
#include <emscripten/bind.h>

#include <memory>
#include <vector>

#include "exchange.h"
#include "graph/describe.h"
#include "graph/execution.h"
#include "graph_message.h"

namespace strew::bindings {
namespace {

struct BoundProgram {
  Program program;
  // A run's feeds, then its outputs, so that it crosses once however many there are.
  std::unique_ptr<Tensor*[]> ports;

  Feeds feeds() const { return {ports.get(), program.feed_count}; }
};

// The message names the outputs.
int CompileGraph(uintptr_t handle) {
  return Guard([&] {
    const Graph& graph = FromHandle<Graph>(handle);
    const Message message;
    std::vector<ValueId> outputs;
    for (const Entry& output : message[0]) {
      const ValueId id = graph.Require(output.text);
      outputs.push_back(id);
    }
    std::unique_ptr<BoundProgram> bound(new BoundProgram{Compile(graph, outputs), {}});
    bound->ports = std::make_unique<Tensor*[]>(bound->program.feed_count + outputs.size());
    PublishHandle(bound.release());
  });
}

int RunProgram(uintptr_t handle) {
  return Guard([&] {
    auto& bound = FromHandle<BoundProgram>(handle);
    const std::vector<Value> outputs = Run(bound.program, bound.feeds());
    Tensor** ports = bound.ports.get() + bound.program.feed_count;
    size_t made = 0;
    try {
      for (; made < outputs.size(); ++made) ports[made] = new Tensor(outputs[made].tensor);
    } catch (...) {
      while (made > 0) delete ports[--made];
      throw;
    }
  });
}

int DescribeLayout(uintptr_t handle) {
  return Guard([&] { Reply(DescribeProgram(FromHandle<BoundProgram>(handle).program)); });
}

int DescribeLastRun(uintptr_t handle) {
  return Guard([&] { Reply(DescribeFusions(FromHandle<BoundProgram>(handle).program)); });
}

// Also gives an execution, which JavaScript leads step by step, and which the program must outlive.
int ForeseeRun(uintptr_t handle) {
  return Guard([&] {
    const auto& bound = FromHandle<BoundProgram>(handle);
    const Program& program = bound.program;
    auto execution = std::make_unique<Execution>(program, WithFeeds(program, bound.feeds()));
    Reply(DescribeForecast(program, *execution));
    PublishHandle(execution.release());
  });
}

int RunStep(uintptr_t execution, size_t step) {
  return Guard([&] { FromHandle<Execution>(execution).RunStep(step); });
}

int PassStep(uintptr_t execution, size_t step) {
  FromHandle<Execution>(execution).Release(step);
  return 0;
}

int ReadSlot(uintptr_t execution, size_t slot) {
  return Guard([&] {
    Tensor alias = FromHandle<Execution>(execution).values[slot].tensor;
    Publish(&alias, 1);
  });
}

void WriteSlot(uintptr_t execution, size_t slot, uintptr_t tensor) {
  FromHandle<Execution>(execution).values[slot] = {FromHandle(tensor)};
}

}  // namespace

EMSCRIPTEN_BINDINGS(graph_program) {
  using emscripten::function;
  function("compileGraph", CompileGraph);
  function("releaseProgram", +[](uintptr_t program) { delete &FromHandle<BoundProgram>(program); });
  function(
      "portsAddress", +[](uintptr_t program) {
        return reinterpret_cast<uintptr_t>(FromHandle<BoundProgram>(program).ports.get());
      });
  function("runProgram", RunProgram);
  function("describeLayout", DescribeLayout);
  function("describeLastRun", DescribeLastRun);
  function("foreseeRun", ForeseeRun);
  function(
      "releaseExecution", +[](uintptr_t execution) { delete &FromHandle<Execution>(execution); });
  function("runStep", RunStep);
  function("passStep", PassStep);
  function("readSlot", ReadSlot);
  function("writeSlot", WriteSlot);
}

}  // namespace strew::bindings
