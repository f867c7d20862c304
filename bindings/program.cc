// Compiling, running and describing programs. Feeds and outputs are passed by position, not by
// name.
#include "program.h"

#include <emscripten/bind.h>

#include <memory>

#include "exchange.h"
#include "graph/listing.h"
#include "values.h"

namespace strew::bindings {
namespace {

BoundProgram& ProgramAt(Handle program) { return FromHandle<BoundProgram>(program); }

Handle CompileGraph(Handle handle, const TextList& names) {
  const Graph& graph = FromHandle<Graph>(handle);
  Array<ValueId> outputs;
  for (const String& name : StringsOf(names)) outputs.push_back(graph.Require(name));
  return BindProgram(graph, outputs);
}

// The steps of the last run, for `explain`. A step's reason is empty if the run never considered a
// GPU.
Json ListSteps(Handle handle) {
  const Program& program = ProgramAt(handle).program;
  const auto names_of = [&](const Array<ValueId>& slots) {
    Joined names(",");
    for (const ValueId slot : slots) names.Add(Quoted(program.slots[slot].name));
    return names.text();
  };
  Joined steps(",");
  for (const ListedStep& step : ListLastRun(program)) {
    steps.Add(Format(
        R"({"op":"{}","label":"{}","inputs":[{}],"outputs":[{}],"device":"{}","reason":"{}",)"
        R"("execution":"{}"})",
        step.note->op, step.label, names_of(step.inputs), names_of(step.outputs),
        step.note->on_gpu ? "webgpu" : "wasm", step.note->reason,
        step.note->generated ? step.note->generated->Describe() : ""));
  }
  return ListOf(steps);
}

}  // namespace

Handle BindProgram(const Graph& graph, std::span<const ValueId> outputs) {
  auto bound = std::make_unique<BoundProgram>(Compile(graph, outputs));
  bound->handles.resize(bound->program.feed_count + outputs.size());
  return HandleOf(bound.release());
}

STREW_HOT_CALL void strew_run_program(Handle handle) {
  CatchErrors([&] {
    BoundProgram& bound = ProgramAt(handle);
    Array<Tensor> outputs = Run(bound.program, bound.feeds());
    PublishAll(outputs, bound.handles.data() + bound.program.feed_count);
  });
}

EMSCRIPTEN_BINDINGS(program) {
  using emscripten::function;
  function("compileGraph(graph, outputs)", Catching<CompileGraph>::Call);
  function("releaseProgram(program)", +[](Handle program) { delete &ProgramAt(program); });
  function(
      "handlesAddress(program)", +[](Handle program) {
        return HandleOf(static_cast<const void*>(ProgramAt(program).handles.data()));
      });
  function("listSteps(program)", Catching<ListSteps>::Call);
}

}  // namespace strew::bindings
