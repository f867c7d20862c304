// Hot calls that build a graph from what `compile` has recorded. They bypass Embind because a
// function whose shapes keep changing needs a new graph on every call.
#include <utility>

#include "exchange.h"
#include "graph/graph.h"
#include "ops/registry.h"
#include "program.h"

namespace strew::bindings {
namespace {

// In these calls the exchange block holds nodes in place of tensors: a node's id plus 1, or 0 for
// an input that is left out.
ValueId NodeAt(size_t position) {
  return static_cast<ValueId>(HandleOf(exchange.handles[position])) - 1;
}

}  // namespace

// The input's shape is left open, as every run lowers the program for the shapes of its feeds.
STREW_HOT_CALL void strew_add_input(Handle handle, DType dtype) {
  CatchErrors([&] {
    auto& graph = FromHandle<Graph>(handle);
    graph.AddInput(Format("input{}", graph.size()), {{{}, dtype, {}}, false}, kDefaultLayout);
  });
}

STREW_HOT_CALL void strew_add_constant(Handle handle, Handle tensor) {
  CatchErrors([&] {
    auto& graph = FromHandle<Graph>(handle);
    graph.AddConstant(Format("constant{}", graph.size()), FromHandle(tensor), kDefaultLayout);
  });
}

STREW_HOT_CALL void strew_add_call(Handle handle, size_t op_number, size_t input_count) {
  CatchErrors([&] {
    auto& graph = FromHandle<Graph>(handle);
    Operation operation;
    operation.def = AllOps()[op_number];
    operation.is_recorded = true;
    operation.SetAttrs(exchange.attrs);
    for (size_t slot = 0; slot < input_count; ++slot) operation.operands.push_back({NodeAt(slot)});
    Array<String> names(operation.def->outputs.size());
    ValueId id = graph.size();
    for (String& name : names) name = Format("t{}", id++);
    graph.AddOperation(std::move(operation), names);
  });
}

// Says that the indices in input `slot` of the last call are ones that the caller gave to another
// op.
STREW_HOT_CALL void strew_blame(Handle graph, size_t slot, size_t op_number, size_t input) {
  FromHandle<Graph>(graph).SetLastBlame(slot, {AllOps()[op_number], input});
}

STREW_HOT_CALL Handle strew_compile(Handle graph, size_t output_count) {
  return CatchErrors([&] {
    Array<ValueId> outputs(output_count);
    for (size_t at = 0; at < output_count; ++at) outputs[at] = NodeAt(at);
    return BindProgram(FromHandle<Graph>(graph), outputs);
  });
}

}  // namespace strew::bindings
