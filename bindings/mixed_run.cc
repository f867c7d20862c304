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

// Shows `host` each of the steps, followed by its inputs and outputs.
void Describe(const Steps& steps, const Program& program, const Host& host) {
  for (const auto& step : steps) {
    const char* op = step->def == nullptr ? "" : IsView(*step) ? "reshape" : step->def->name;
    host.call<void>("step", WordOf(op), HandleOf(step->attrs.get()), step->inputs.size(),
                    step->note.on_gpu, BytesMovedBy(*step), FlopsOf(*step));
    for (const auto* ports : {&step->inputs, &step->outputs}) {
      for (const auto& [slot, tensor] : *ports)
        host.call<void>("port", slot, HandleOf(&tensor), program.IsConstant(slot));
    }
    host.call<void>("join", step->joined);
    for (const ValueId slot : step->last_uses) host.call<void>("lastUse", slot);
  }
}

Handle StartRun(Handle program) {
  auto& bound = FromHandle<BoundProgram>(program);
  return HandleOf(new BoundRun{bound, {bound.program, bound.feeds()}});
}

// Gives whether the stage is the last. A resident run follows its feeds, and weighs no costs.
bool NextStage(Handle run, const Host& host, bool is_resident) {
  auto& [bound, execution] = FromHandle<BoundRun>(run);
  const Program& program = bound.program;
  const auto choose = [&](StageBuilder& builder) {
    const auto holds = [&](ValueId slot) { return host.call<bool>("holds", slot); };
    if (is_resident) return PlaceByInputs(builder, holds);
    Describe(builder.steps, program, host);
    const val numbers = host.call<val>("estimate");
    const auto number = [&](size_t at) { return numbers[at].as<double>(); };
    const auto of_step = [&](size_t at) { return Times{number(6 + 2 * at), number(7 + 2 * at)}; };
    const Times total = PlaceByCost(
        builder, {number(0) != 0, number(1), number(2), number(3), {number(4), number(5)}, of_step},
        holds);
    host.call<void>("placed", total.gpu, total.wasm);
  };
  const Placer placer{choose, is_resident};
  execution.NextStage(&placer);
  const Stage& stage = *execution.stage();
  Describe(stage.steps, program, host);
  if (stage.is_last) {
    for (const ValueId slot : program.outputs) host.call<void>("result", slot);
  } else {
    for (const KnownValue& guard : stage.next_guards) host.call<void>("result", guard.slot);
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
  function("nextStage(run, host, isResident)", Guarded<NextStage>::Call);
  function("takeStep(run)", Guarded<TakeStep>::Call);
  function("finishRun(run)", Guarded<FinishRun>::Call);
  function("releaseRun(run)", +[](Handle run) { delete &FromHandle<BoundRun>(run); });
  function("readSlot(run, slot)", Guarded<ReadSlot>::Call);
  function("writeSlot(run, slot, tensor)", WriteSlot);
}

}  // namespace strew::bindings
