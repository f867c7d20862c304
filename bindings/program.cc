// Compiling, running and describing programs. Tensors go by the number of their slot.
#include "program.h"

#include <emscripten/bind.h>

#include <memory>
#include <ranges>

#include "exchange.h"
#include "graph/folding.h"
#include "values.h"

namespace strew::bindings {
namespace {

struct SlotLayout {
  Text name;
  int dtype = 0;
  int32_t last_use = kNone;
  bool is_constant = false;
};
using SlotList = Typed<SlotLayout>;

struct StepLayout {
  Text op;
  Text label;
  TraitSet traits = 0;
  int32_t chain = kNone;
  NumberList inputs;        // kNone for an optional one that is left out.
  NumberList attr_sources;  // The slots whose elements give attributes.
  NumberList outputs;
};
using StepList = Typed<StepLayout>;

struct ProgramLayout {
  SlotList slots;
  StepList steps;
  NumberList outputs;
};

BoundProgram& ProgramAt(Handle program) { return FromHandle<BoundProgram>(program); }

Handle CompileGraph(Handle handle, const TextList& names) {
  const Graph& graph = FromHandle<Graph>(handle);
  std::vector<ValueId> outputs;
  for (const std::string& name : StringsOf(names)) outputs.push_back(graph.Require(name));
  auto bound = std::make_unique<BoundProgram>(Compile(graph, outputs));
  bound->ports.resize(bound->program.feed_count + outputs.size());
  return HandleOf(bound.release());
}

StepLayout DescribeStep(const Step& step) {
  const Operation& operation = step.operation;
  std::vector<ValueId> inputs;
  std::vector<ValueId> attr_sources;
  for (const Operand& operand : operation.operands) {
    if (operand.reading == Reading::kInput) {
      inputs.push_back(operand.value);
    } else if (operand.ReadsElements()) {
      attr_sources.push_back(operand.value);
    }
  }
  return {.op = WordOf(operation.def->name),
          .label = TextOf(operation.label),
          .traits = operation.def->traits,
          .chain = step.chain,
          .inputs = NumbersOf(inputs),
          .attr_sources = NumbersOf(attr_sources),
          .outputs = NumbersOf(operation.outputs)};
}

// Embind copies a struct that a function returns, outside any guard, so this is a `val` already.
using Layout = Typed<ProgramLayout>;

Layout DescribeProgram(Handle handle) {
  const Program& program = ProgramAt(handle).program;
  const auto describe_slot = [&](size_t at) {
    const Tensor& tensor = program.values[at].tensor;
    return SlotLayout{TextOf(program.slots[at].name), static_cast<int>(tensor.dtype),
                      program.slots[at].last_use, static_cast<bool>(tensor.storage)};
  };
  return Layout(val(ProgramLayout{
      ListOf<SlotList>(std::views::iota(size_t{0}, program.slots.size()), describe_slot),
      ListOf<StepList>(program.steps, DescribeStep), NumbersOf(program.outputs)}));
}

// For each chain, how the last run that succeeded ran it.
NumberList DescribeFusions(Handle program) {
  return ListOf<NumberList>(ProgramAt(program).program.fusions,
                            [](Fusion fusion) { return static_cast<int>(fusion); });
}

}  // namespace

STREW_HOT_CALL void strew_run_program(Handle handle) {
  Guard([&] {
    BoundProgram& bound = ProgramAt(handle);
    std::vector<Tensor> outputs = Run(bound.program, bound.feeds());
    PublishAll(outputs, bound.ports.data() + bound.program.feed_count);
  });
}

EMSCRIPTEN_BINDINGS(program) {
  using emscripten::function;
  using emscripten::register_type;
  using emscripten::value_object;

  value_object<SlotLayout>("SlotLayout")
      .field("name", &SlotLayout::name)
      .field("dtype", &SlotLayout::dtype)
      .field("lastUse", &SlotLayout::last_use)
      .field("isConstant", &SlotLayout::is_constant);
  register_type<SlotList>("SlotLayout[]");
  value_object<StepLayout>("StepLayout")
      .field("op", &StepLayout::op)
      .field("label", &StepLayout::label)
      .field("traits", &StepLayout::traits)
      .field("chain", &StepLayout::chain)
      .field("inputs", &StepLayout::inputs)
      .field("attrSources", &StepLayout::attr_sources)
      .field("outputs", &StepLayout::outputs);
  register_type<StepList>("StepLayout[]");
  value_object<ProgramLayout>("ProgramLayout")
      .field("slots", &ProgramLayout::slots)
      .field("steps", &ProgramLayout::steps)
      .field("outputs", &ProgramLayout::outputs);
  register_type<Layout>("ProgramLayout");

  function("compileGraph(graph, outputs)", Guarded<CompileGraph>::Call);
  function("releaseProgram(program)", +[](Handle program) { delete &ProgramAt(program); });
  function(
      "portsAddress(program)",
      +[](Handle program) { return HandleOf(ProgramAt(program).ports.data()); });
  function(
      "shareConstants(program, other)", +[](Handle program, Handle other) {
        ShareConstants(ProgramAt(program).program, ProgramAt(other).program);
      });
  function("describeProgram(program)", Guarded<DescribeProgram>::Call);
  function("describeFusions(program)", Guarded<DescribeFusions>::Call);
}

}  // namespace strew::bindings
