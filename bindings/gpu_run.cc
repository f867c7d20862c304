// A run of a program that JavaScript drives step by step, because some of the steps may be on a
// GPU. web/graph/gpu/driver.ts makes these calls, and steps.ts there supplies the callbacks.
#include <emscripten/bind.h>

#include "exchange.h"
#include "graph/blame.h"
#include "graph/execution.h"
#include "graph/simplify.h"
#include "program.h"
#include "values.h"

namespace strew::bindings {
namespace {

using Object = Typed<struct ObjectTag>;
using Placement = Typed<struct PlacementTag>;

struct BoundRun {
  BoundProgram& bound;  // It must outlive the run.
  Execution execution;
};

Execution& ExecutionAt(Handle run) { return FromHandle<BoundRun>(run).execution; }

// The op that the GPU would run for a step. A region has none.
Text OpNameOf(const Step& step) {
  return WordOf(step.def == nullptr ? "" : IsView(step) ? "reshape" : step.def->name);
}

bool HasKernel(const Step& step, const Object& callbacks) {
  val dtypes = val::array();
  for (const Port& port : step.inputs)
    dtypes.call<void>("push", port.slot != kNone ? static_cast<int>(port.tensor.dtype) : -1);
  const auto result_dtype = static_cast<int>(step.result().dtype);
  return callbacks.call<bool>("hasKernel", OpNameOf(step), dtypes, result_dtype);
}

Costs CostsOf(const val& costs) {
  return {.round_trip = costs["roundTrip"].as<double>(),
          .transfer_byte = costs["transferByte"].as<double>(),
          .gpu_flop = costs["gpuFlop"].as<double>(),
          .wasm_flop = costs["wasmFlop"].as<double>()};
}

void AddBlames(const Program& program, const Step& step, const StepNote& note,
               const Object& callbacks) {
  for (size_t at = 0; at < step.inputs.size(); ++at) {
    if (step.inputs[at].slot == kNone || step.def->input(at).role != Role::kIndices) continue;
    const Blame blame = BlameForPort(program, step, note, at);
    callbacks.call<void>("addBlame", at, WordOf(blame.op->name), blame.input);
  }
}

void Describe(const Stage& stage, const Program& program, const GpuQueries& gpu,
              const Object& callbacks) {
  const auto add_port = [&](const char* method, const Port& port) {
    callbacks.call<void>(method, port.slot, HandleOf(&port.tensor), gpu.keeps_upload(port.slot));
  };
  for (size_t at = 0; at < stage.steps.size(); ++at) {
    const Step& step = *stage.steps[at];
    callbacks.call<void>("addStep", OpNameOf(step), HandleOf(step.attrs.get()),
                         (*stage.notes)[at].on_gpu);
    if (const GpuRegion* region = step.gpu_region.get())
      callbacks.call<void>("addRegion", HandleOf(region), WordOf(region->description.c_str()));
    for (const Port& port : step.inputs) add_port("addInput", port);
    if ((*stage.notes)[at].on_gpu && step.def != nullptr)
      AddBlames(program, step, (*stage.notes)[at], callbacks);
    for (const Port& port : step.outputs) add_port("addOutput", port);
    for (const ValueId slot : step.last_uses) callbacks.call<void>("addLastUse", slot);
  }
  if (stage.is_last) {
    for (const ValueId slot : program.outputs) callbacks.call<void>("addResult", slot);
  } else {
    for (const KnownValue& guard : stage.next_guards) callbacks.call<void>("addResult", guard.slot);
  }
}

Handle StartRun(Handle program) {
  auto& bound = FromHandle<BoundProgram>(program);
  return HandleOf(new BoundRun{bound, {bound.program, bound.feeds()}});
}

// Lowers the next stage under `placement`, a `Placement` of steps.ts, and describes it through the
// callbacks. Returns whether it is the last.
bool NextStage(Handle run, const Placement& placement, const Object& callbacks) {
  auto& [bound, execution] = FromHandle<BoundRun>(run);
  const auto has_kernel = [&](const Step& step) { return HasKernel(step, callbacks); };
  const auto is_only_on_gpu = [&](ValueId slot) {
    return callbacks.call<bool>("isOnlyOnGpu", slot);
  };
  const Program& program = bound.program;
  const auto keeps_upload = [&](ValueId slot) {
    const bool is_feed = static_cast<size_t>(slot) < program.feed_count;
    return is_feed ? callbacks.call<bool>("isClosedOver", slot) : program.IsConstant(slot);
  };
  const GpuQueries gpu{has_kernel, is_only_on_gpu, keeps_upload};
  const bool is_by_inputs = placement == WordOf("byInputs");
  const bool is_unfused = placement == WordOf("unfused");
  const auto choose = [&](StageBuilder& builder) {
    if (is_by_inputs || is_unfused) return PlaceByInputs(builder, gpu);
    if (placement == WordOf("byKernel")) return PlaceByKernel(builder, gpu);
    callbacks.call<void>("setWasmEstimate", PlaceByCost(builder, gpu, CostsOf(placement)));
  };
  const Placer placer{.choose = choose, .is_cacheable = is_by_inputs, .fuses = !is_unfused};
  execution.NextStage(&placer);
  Describe(*execution.stage(), program, gpu, callbacks);
  return execution.stage()->is_last;
}

// Computes the next step if it is on wasm. One on the GPU has been launched by JavaScript already,
// so only the shapes of its outputs are recorded.
void TakeStep(Handle run) {
  Execution& execution = ExecutionAt(run);
  if (!execution.note().on_gpu) return execution.RunStep();
  for (const Port& port : execution.step()->outputs) execution.values[port.slot] = {port.tensor};
  execution.PassStep();
}

// Leaves the outputs' handles where `strew_run_program` does.
void FinishRun(Handle run) {
  auto& [bound, execution] = FromHandle<BoundRun>(run);
  Array<Tensor> outputs = execution.Finish();
  PublishAll(outputs, bound.handles.data() + bound.program.feed_count);
}

Handle ReadSlot(Handle run, size_t slot) { return Publish(ExecutionAt(run).values[slot].tensor); }

void WriteSlot(Handle run, size_t slot, Handle tensor) {
  ExecutionAt(run).values[slot].tensor.storage = FromHandle(tensor).storage;
}

}  // namespace

EMSCRIPTEN_BINDINGS(gpu_run) {
  using emscripten::function;
  emscripten::register_type<Object>("object");
  emscripten::register_type<Placement>("string | object");
  function("startRun(program)", Catching<StartRun>::Call);
  function("nextStage(run, placement, callbacks)", Catching<NextStage>::Call);
  function("takeStep(run)", Catching<TakeStep>::Call);
  function("finishRun(run)", Catching<FinishRun>::Call);
  function("releaseRun(run)", +[](Handle run) { delete &FromHandle<BoundRun>(run); });
  function("readSlot(run, slot)", Catching<ReadSlot>::Call);
  function("writeSlot(run, slot, tensor)", WriteSlot);
}

}  // namespace strew::bindings
