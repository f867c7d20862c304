// Hot calls that build the graph of a traced function, which may be done on every call of it.
#include <utility>

#include "exchange.h"
#include "graph/graph.h"
#include "ops/registry.h"

namespace strew::bindings {

STREW_HOT_CALL void strew_add_constant(Handle graph, Handle tensor, size_t number) {
  Guard([&] {
    FromHandle<Graph>(graph).AddConstant(Format("constant{}", number), FromHandle(tensor),
                                         kDefaultLayout);
  });
}

// Each port holds the position of a node plus 1, or 0 for an input that is left out.
STREW_HOT_CALL void strew_add_call(Handle graph, size_t op_number, size_t input_count,
                                   size_t first_result) {
  Guard([&] {
    Operation operation;
    operation.def = AllOps()[op_number];
    operation.SetAttrs(exchange.attrs);
    for (size_t slot = 0; slot < input_count; ++slot)
      operation.operands.push_back({static_cast<ValueId>(HandleOf(exchange.ports[slot])) - 1});
    Array<String> names(operation.def->outputs.size());
    for (String& name : names) name = Format("t{}", first_result++);
    FromHandle<Graph>(graph).AddOperation(std::move(operation), names);
  });
}

}  // namespace strew::bindings
