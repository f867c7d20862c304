// A run that JavaScript leads step by step, because some of the steps are on a GPU.
#include "graph/execution.h"

#include <emscripten/bind.h>

#include <memory>
#include <ranges>

#include "exchange.h"
#include "program.h"
#include "values.h"

namespace strew::bindings {
namespace {

using AttrValues = Typed<Attrs>;

struct StepForecast {
  int fusion = 0;
  bool has_eager_form = false;
  Text reduce;
  AttrValues attrs;  // Undefined if the plan depends on values of the run.
};
using StepForecastList = Typed<StepForecast>;
using ShapeList = Typed<Shape>;

struct RunForecast {
  Handle execution = 0;  // The program must outlive it.
  StepForecastList steps;
  ShapeList shapes;
};
using ForecastValue = Typed<RunForecast>;

Execution& ExecutionAt(Handle execution) { return FromHandle<Execution>(execution); }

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

ForecastValue ForeseeRun(Handle handle) {
  const auto& bound = FromHandle<BoundProgram>(handle);
  const Program& program = bound.program;
  auto execution = std::make_unique<Execution>(program, WithFeeds(program, bound.feeds()));
  const auto foresee = [&](size_t at) {
    const Forecast forecast = execution->Foresee(at);
    return StepForecast{static_cast<int>(forecast.fusion), forecast.has_eager_form,
                        WordOf(kReduceNames[static_cast<int>(forecast.reduce)]),
                        forecast.attrs != nullptr ? ValuesOf(*forecast.attrs) : AttrValues()};
  };
  const auto steps =
      ListOf<StepForecastList>(std::views::iota(size_t{0}, program.steps.size()), foresee);
  const auto shapes = ListOf<ShapeList>(
      execution->values, [](const Value& value) { return SizesOf(value.tensor.shape); });
  ForecastValue forecast(val(RunForecast{HandleOf(execution.get()), steps, shapes}));
  std::ignore = execution.release();
  return forecast;
}

void RunStep(Handle execution, size_t step) { ExecutionAt(execution).RunStep(step); }

Handle ReadSlot(Handle execution, size_t slot) {
  return Publish(ExecutionAt(execution).values[slot].tensor);
}

void WriteSlot(Handle execution, size_t slot, Handle tensor) {
  ExecutionAt(execution).values[slot] = {FromHandle(tensor)};
}

}  // namespace

EMSCRIPTEN_BINDINGS(execution) {
  using emscripten::function;
  using emscripten::register_type;
  using emscripten::value_object;

  register_type<AttrValues>("object | undefined");
  value_object<StepForecast>("StepForecast")
      .field("fusion", &StepForecast::fusion)
      .field("hasEagerForm", &StepForecast::has_eager_form)
      .field("reduce", &StepForecast::reduce)
      .field("attrs", &StepForecast::attrs);
  register_type<StepForecastList>("StepForecast[]");
  register_type<ShapeList>("number[][]");
  value_object<RunForecast>("RunForecast")
      .field("execution", &RunForecast::execution)
      .field("steps", &RunForecast::steps)
      .field("shapes", &RunForecast::shapes);
  register_type<ForecastValue>("RunForecast");

  function("foreseeRun(program)", Guarded<ForeseeRun>::Call);
  function(
      "releaseExecution(execution)", +[](Handle execution) { delete &ExecutionAt(execution); });
  function("runStep(execution, step)", Guarded<RunStep>::Call);
  function(
      "passStep(execution, step)",
      +[](Handle execution, size_t step) { ExecutionAt(execution).Release(step); });
  function("readSlot(execution, slot)", Guarded<ReadSlot>::Call);
  function("writeSlot(execution, slot, tensor)", WriteSlot);
}

}  // namespace strew::bindings
