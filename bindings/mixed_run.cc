// A run that JavaScript leads, because some of its steps may be on a GPU. web/graph/steps.ts reads
// what this says of them.
#include <emscripten/bind.h>

#include "exchange.h"
#include "graph/execution.h"
#include "graph/simplify.h"
#include "program.h"
#include "values.h"

namespace strew::bindings {
namespace {

using Host = Typed<struct HostTag>;

struct BoundRun {
  BoundProgram& bound;  // It must outlive the run.
  Execution execution;
};

Execution& ExecutionAt(Handle run) { return FromHandle<BoundRun>(run).execution; }

// Shows `host` each of the steps, followed by its inputs and outputs. Only a draft knows which
// values are kept.
void Describe(const Steps& steps, const Program& program, Draft* draft, const Host& host) {
  for (const auto& step : steps) {
    const char* op = step->def == nullptr ? "" : IsView(*step) ? "reshape" : step->def->name;
    host.call<void>("step", WordOf(op), HandleOf(step->attrs.get()), step->inputs.size(),
                    step->note.on_gpu, BytesMovedBy(*step), FlopsOf(*step));
    for (const auto* ports : {&step->inputs, &step->outputs}) {
      for (const auto& [slot, tensor] : *ports) {
        const bool is_constant = static_cast<size_t>(slot) < program.values.size() &&
                                 program.values[slot].tensor.storage;
        host.call<void>("port", slot, HandleOf(&tensor), is_constant,
                        draft != nullptr && slot != kNone && (*draft)[slot].is_kept);
      }
    }
    host.call<void>("join", step->joined);
    for (const ValueId slot : step->last_uses) host.call<void>("lastUse", slot);
  }
}

Handle StartRun(Handle program) {
  auto& bound = FromHandle<BoundProgram>(program);
  return HandleOf(new BoundRun{bound, {bound.program, bound.feeds()}});
}

// Gives whether the stage is the last.
bool NextStage(Handle run, const Host& host, bool is_lasting) {
  auto& [bound, execution] = FromHandle<BoundRun>(run);
  const Program& program = bound.program;
  const auto choose = [&](Draft& draft) {
    Describe(draft.steps, program, &draft, host);
    const val choices = host.call<val>("choose");
    for (size_t at = 0; at < draft.steps.size(); ++at) {
      StepNote& note = draft.steps[at]->note;
      note.on_gpu = choices[at][0].as<bool>();
      note.reason = StringOf(choices[at][1]);
    }
  };
  const Placer placer{choose, is_lasting};
  execution.NextStage(&placer);
  const Stage& stage = *execution.stage();
  Describe(stage.steps, program, nullptr, host);
  if (stage.is_last) {
    for (const ValueId slot : program.outputs) host.call<void>("result", slot);
  } else {
    for (const Fact& question : stage.questions) host.call<void>("result", question.slot);
  }
  return stage.is_last;
}

// Runs the next step, or passes it if the host has launched it on the GPU.
void TakeStep(Handle run) {
  Execution& execution = ExecutionAt(run);
  if (!execution.note().on_gpu) return execution.RunStep();
  for (const Port& port : execution.step()->outputs) execution.values[port.slot] = {port.tensor};
  execution.PassStep();
}

// Leaves the outputs where a plain run does.
void FinishRun(Handle run) {
  auto& [bound, execution] = FromHandle<BoundRun>(run);
  Array<Tensor> outputs = execution.Finish();
  PublishAll(outputs, bound.ports.data() + bound.program.feed_count);
}

Handle ReadSlot(Handle run, size_t slot) { return Publish(ExecutionAt(run).values[slot].tensor); }

void WriteSlot(Handle run, size_t slot, Handle tensor) {
  ExecutionAt(run).values[slot].tensor.storage = FromHandle(tensor).storage;
}

}  // namespace

EMSCRIPTEN_BINDINGS(mixed_run) {
  using emscripten::function;
  emscripten::register_type<Host>("object");
  function("startRun(program)", Guarded<StartRun>::Call);
  function("nextStage(run, host, isLasting)", Guarded<NextStage>::Call);
  function("takeStep(run)", Guarded<TakeStep>::Call);
  function("finishRun(run)", Guarded<FinishRun>::Call);
  function("releaseRun(run)", +[](Handle run) { delete &FromHandle<BoundRun>(run); });
  function("readSlot(run, slot)", Guarded<ReadSlot>::Call);
  function("writeSlot(run, slot, tensor)", WriteSlot);
}

}  // namespace strew::bindings
