// Compiling, running and describing programs. Tensors go by the number of their slot.
#include "program.h"

#include <emscripten/bind.h>

#include <memory>

#include "exchange.h"
#include "graph/folding.h"
#include "graph/listing.h"
#include "values.h"

namespace strew::bindings {
namespace {

struct StepListing {
  Text op;
  Text label;
  TextList inputs;
  TextList outputs;
  bool on_gpu = false;
  Text reason;  // Empty unless it was placed.
};
using StepList = Typed<StepListing>;

BoundProgram& ProgramAt(Handle program) { return FromHandle<BoundProgram>(program); }

Handle CompileGraph(Handle handle, const TextList& names) {
  const Graph& graph = FromHandle<Graph>(handle);
  Array<ValueId> outputs;
  for (const String& name : StringsOf(names)) outputs.push_back(graph.Require(name));
  return BindProgram(graph, outputs);
}

StepList ListSteps(Handle handle) {
  const Program& program = ProgramAt(handle).program;
  const auto names_of = [&](const Array<ValueId>& slots) {
    return ListOf<TextList>(slots, [&](ValueId slot) { return TextOf(program.slots[slot].name); });
  };
  return ListOf<StepList>(ListLastRun(program), [&](const ListedStep& step) {
    return StepListing{WordOf(step.note->op),  TextOf(step.label), names_of(step.inputs),
                       names_of(step.outputs), step.note->on_gpu,  TextOf(step.note->reason)};
  });
}

}  // namespace

Handle BindProgram(const Graph& graph, std::span<const ValueId> outputs) {
  auto bound = std::make_unique<BoundProgram>(Compile(graph, outputs));
  bound->ports.resize(bound->program.feed_count + outputs.size());
  return HandleOf(bound.release());
}

STREW_HOT_CALL void strew_run_program(Handle handle) {
  Guard([&] {
    BoundProgram& bound = ProgramAt(handle);
    Array<Tensor> outputs = Run(bound.program, bound.feeds());
    PublishAll(outputs, bound.ports.data() + bound.program.feed_count);
  });
}

EMSCRIPTEN_BINDINGS(program) {
  using emscripten::function;
  using emscripten::register_type;
  using emscripten::value_object;

  value_object<StepListing>("StepListing")
      .field("op", &StepListing::op)
      .field("label", &StepListing::label)
      .field("inputs", &StepListing::inputs)
      .field("outputs", &StepListing::outputs)
      .field("onGpu", &StepListing::on_gpu)
      .field("reason", &StepListing::reason);
  register_type<StepList>("StepListing[]");

  function("compileGraph(graph, outputs)", Guarded<CompileGraph>::Call);
  function("releaseProgram(program)", +[](Handle program) { delete &ProgramAt(program); });
  function(
      "portsAddress(program)", +[](Handle program) {
        return HandleOf(static_cast<const void*>(ProgramAt(program).ports.data()));
      });
  function(
      "shareConstants(program, other)", +[](Handle program, Handle other) {
        ShareConstants(ProgramAt(program).program, ProgramAt(other).program);
      });
  function("listSteps(program)", Guarded<ListSteps>::Call);
}

}  // namespace strew::bindings
