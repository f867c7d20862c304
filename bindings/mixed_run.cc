// A run for which JavaScript does the errands, because some of its steps may be on a GPU.
#include "graph/mixed_run.h"

#include <emscripten/bind.h>

#include <ranges>

#include "exchange.h"
#include "graph/simplify.h"
#include "program.h"
#include "values.h"

namespace strew::bindings {
namespace {

using AttrValues = Typed<Attrs>;
using Host = Typed<Gpu>;

struct PortInfo {
  int32_t slot = kNone;
  NumberList shape;
  bool is_uploaded = false;
  bool is_constant = false;
};
using PortList = Typed<PortInfo>;

struct ErrandInfo {
  NumberList frees;
  NumberList downloads;
  bool is_done = false;
  // For a launch. A view has the op "reshape".
  Text op;
  AttrValues attrs;
  PortList inputs;
  PortList outputs;
};
// Embind copies a struct that a function returns, outside any guard, so this is a `val` already.
using ErrandValue = Typed<ErrandInfo>;

struct BoundRun {
  BoundProgram& bound;  // It must outlive the run.
  MixedRun run;
};

BoundRun& RunAt(Handle run) { return FromHandle<BoundRun>(run); }

val ValueOf(const Attrs& attrs, Attr attr) {
  const AttrInfo& info = InfoOf(attr);
  if (IsList(attr)) return SizesOf(attrs.List(attr));
  if (!info.choices.empty()) return WordOf(info.choices[attrs.Choice(attr, size_t{0})]);
  return info.kind == AttrKind::kBoolean ? val(attrs.Flag(attr)) : val(attrs.Number(attr));
}

AttrValues ValuesOf(const Attrs& attrs) {
  AttrValues values(val::object());
  for (int number = 0; number < kAttrCount; ++number) {
    const auto attr = static_cast<Attr>(number);
    if (attrs.Has(attr)) values.set(InfoOf(attr).name, ValueOf(attrs, attr));
  }
  return values;
}

Text OpOf(const Step& step) { return WordOf(IsView(step) ? "reshape" : step.def->name); }

Pace PaceOf(const val& pace) {
  return {pace[0].as<double>(), pace[1].as<double>(), pace[2].as<double>()};
}

Handle StartRun(Handle program) {
  auto& bound = FromHandle<BoundProgram>(program);
  return HandleOf(new BoundRun{bound, {bound.program, bound.feeds()}});
}

ErrandValue Advance(Handle handle, const Host& host) {
  auto& [bound, run] = RunAt(handle);
  const Array<Value>& values = bound.program.values;
  const auto dtype_of = [](const Port& port) {
    return port.slot != kNone ? WordOf(NameOf(port.tensor.dtype)) : Text();
  };
  const auto has_kernel = [&](const Step& step) {
    return host.call<bool>("hasKernel", OpOf(step), ListOf<TextList>(step.inputs, dtype_of),
                           dtype_of(step.outputs[0]));
  };
  const auto holds = [&](ValueId slot) { return host.call<bool>("holds", slot); };
  const auto is_constant = [&](ValueId slot) {
    return static_cast<size_t>(slot) < values.size() && values[slot].tensor.storage;
  };
  const val paces = host["paces"];
  const Errand errand =
      run.Advance({{PaceOf(paces[0]), PaceOf(paces[1]), PaceOf(paces[2]), PaceOf(paces[3])},
                   host["isForced"].as<bool>(),
                   host["runs"].as<double>(),
                   has_kernel,
                   holds,
                   is_constant});

  ErrandInfo info;
  info.frees = NumbersOf(errand.frees);
  info.downloads = NumbersOf(errand.downloads);
  info.is_done = errand.is_done;
  if (const Step* step = errand.launch) {
    size_t at = 0;
    const auto describe = [&](const Port& port) {
      const bool is_uploaded = at < errand.uploads.size() && errand.uploads[at] != 0;
      ++at;
      return PortInfo{port.slot, NumberList(SizesOf(port.tensor.shape)), is_uploaded,
                      is_constant(port.slot)};
    };
    info.op = OpOf(*step);
    info.attrs = ValuesOf((*StepCall(*step)).attrs);
    info.inputs = ListOf<PortList>(step->inputs, describe);
    info.outputs = ListOf<PortList>(step->outputs, describe);
  }
  return ErrandValue(val(info));
}

// Leaves the outputs where a plain run does.
void FinishRun(Handle handle) {
  auto& [bound, run] = RunAt(handle);
  Array<Tensor> outputs = run.execution.Finish();
  PublishAll(outputs, bound.ports.data() + bound.program.feed_count);
}

Handle ReadSlot(Handle run, size_t slot) {
  return Publish(RunAt(run).run.execution.values[slot].tensor);
}

void WriteSlot(Handle run, size_t slot, Handle tensor) {
  RunAt(run).run.execution.values[slot].tensor.storage = FromHandle(tensor).storage;
}

}  // namespace

EMSCRIPTEN_BINDINGS(mixed_run) {
  using emscripten::function;
  using emscripten::register_type;
  using emscripten::value_object;

  register_type<AttrValues>("object");
  register_type<Host>("object");
  value_object<PortInfo>("PortInfo")
      .field("slot", &PortInfo::slot)
      .field("shape", &PortInfo::shape)
      .field("isUploaded", &PortInfo::is_uploaded)
      .field("isConstant", &PortInfo::is_constant);
  register_type<PortList>("PortInfo[]");
  value_object<ErrandInfo>("Errand")
      .field("frees", &ErrandInfo::frees)
      .field("downloads", &ErrandInfo::downloads)
      .field("isDone", &ErrandInfo::is_done)
      .field("op", &ErrandInfo::op)
      .field("attrs", &ErrandInfo::attrs)
      .field("inputs", &ErrandInfo::inputs)
      .field("outputs", &ErrandInfo::outputs);
  register_type<ErrandValue>("Errand");

  function("startRun(program)", Guarded<StartRun>::Call);
  function("advanceRun(run, host)", Guarded<Advance>::Call);
  function("finishRun(run)", Guarded<FinishRun>::Call);
  function("releaseRun(run)", +[](Handle run) { delete &RunAt(run); });
  function("readSlot(run, slot)", Guarded<ReadSlot>::Call);
  function("writeSlot(run, slot, tensor)", WriteSlot);
}

}  // namespace strew::bindings
