// Building graphs. Each call that returns an int returns a status.
#include "graph/graph.h"

#include <emscripten/bind.h>

#include "bridges/bridge.h"
#include "exchange.h"
#include "graph/describe.h"
#include "graph_message.h"

namespace strew::bindings {
namespace {

int NewGraph(uintptr_t /*unused*/) {
  return Guard([] { PublishHandle(new Graph); });
}

// The message has one entry: the name, the layout, and a constant's tensor. An input's dtype and
// shape are attributes.
int AddLeaf(uintptr_t graph) {
  return Guard([&] {
    const Message message;
    const Entry& leaf = message[0][0];
    if (leaf.numbers.storage) {
      FromHandle<Graph>(graph).AddConstant(leaf.key, leaf.numbers, leaf.text);
      return;
    }
    const Attrs& attrs = exchange.attrs;
    Value value{{}, attrs.Has(Attr::kShape)};
    value.tensor.dtype = attrs.Choice(Attr::kDType, DType::kFloat32);
    if (value.has_rank) value.tensor.shape = attrs.List(Attr::kShape);
    FromHandle<Graph>(graph).AddInput(leaf.key, value, leaf.text);
  });
}

// The message has the framework and type, the inputs, the outputs and, for a bridge, the
// attributes.
int AddGraphOp(uintptr_t graph) {
  return Guard([&] {
    const Message message;
    AddOp(FromHandle<Graph>(graph), message[0][0].text, message[1], message[2], exchange.attrs);
  });
}

int ConvertOp(uintptr_t graph) {
  return Guard([&] {
    const Message message;
    const Entry& op = message[0][0];
    Convert(FromHandle<Graph>(graph), {op.key, op.text, message[1], message[2], message[3]});
  });
}

// Of the node that the message names, if there is one; of all nodes if it names none.
int DescribeGraph(uintptr_t handle) {
  return Guard([&] {
    const Graph& graph = FromHandle<Graph>(handle);
    const Message message;
    if (message[0].empty()) return Reply(DescribeNodes(graph, 0, graph.size()));
    const ValueId id = graph.Find(message[0][0].text);
    Reply(DescribeNodes(graph, id, id == kNone ? id : id + 1));
  });
}

int NextLabel(uintptr_t graph) {
  return Guard([&] { Reply(FromHandle<Graph>(graph).NextLabel(Message()[0][0].text)); });
}

int ListBridges(uintptr_t /*unused*/) {
  return Guard([] {
    std::string text;
    for (const Framework* framework : AllFrameworks()) {
      for (const Bridge& bridge : framework->bridges) {
        text += Format("{} {}\n", framework->name, bridge.type);
      }
    }
    Reply(std::move(text));
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(graph) {
  using emscripten::function;
  function("newGraph", NewGraph);
  function("releaseGraph", +[](uintptr_t graph) { delete &FromHandle<Graph>(graph); });
  function("addLeaf", AddLeaf);
  function("addOp", AddGraphOp);
  function("convertOp", ConvertOp);
  function("describeGraph", DescribeGraph);
  function("nextLabel", NextLabel);
  function("listBridges", ListBridges);
  function("graphSize", +[](uintptr_t graph) { return FromHandle<Graph>(graph).size(); });
  function(
      "truncateGraph", +[](uintptr_t graph, size_t size) {
        FromHandle<Graph>(graph).Truncate(static_cast<ValueId>(size));
        return 0;
      });
}

}  // namespace strew::bindings
