// Building and describing graphs.
#include "graph/graph.h"

#include <emscripten/bind.h>

#include "bridges/bridge.h"
#include "exchange.h"
#include "graph/control.h"
#include "values.h"

namespace strew::bindings {
namespace {

struct NodeInfo {
  Text name;
  Text kind;
  Sizes shape;
  Text dtype;
  Text layout;
  // Only for a variable.
  Text op;
  Text label;
  TextList inputs;
};
using NodeList = Typed<NodeInfo>;

struct BridgeName {
  Text framework;
  Text type;
  bool is_replaceable = false;
};
using BridgeList = Typed<BridgeName>;

Graph& GraphAt(Handle graph) { return FromHandle<Graph>(graph); }

Handle NewGraph() { return HandleOf(new Graph); }

void AddInput(Handle graph, const Text& name, int dtype, const Sizes& shape, const Text& layout) {
  const bool has_rank = !shape.isNull();
  const Value value{{has_rank ? DimsOf(shape) : Dims(), static_cast<DType>(dtype), {}}, has_rank};
  GraphAt(graph).AddInput(StringOf(name), value, StringOf(layout));
}

void AddConstant(Handle graph, const Text& name, Handle tensor, const Text& layout) {
  GraphAt(graph).AddConstant(StringOf(name), FromHandle(tensor), StringOf(layout));
}

// The attributes are in the exchange block, as for an eager call.
void AddOwnOp(Handle graph, const Text& type, const EntryList& inputs, const TextList& outputs) {
  AddOp(GraphAt(graph), StringOf(type), EntriesOf(inputs), StringsOf(outputs), exchange.attrs);
}

void ConvertOp(Handle graph, const Text& framework, const Text& type, const EntryList& inputs,
               const EntryList& outputs, const EntryList& attrs) {
  Convert(GraphAt(graph), {StringOf(framework), StringOf(type), EntriesOf(inputs),
                           EntriesOf(outputs), EntriesOf(attrs)});
}

// A loop has no `other` body, which is then 0.
void AddControlOp(Handle graph, const TextList& inputs, const TextList& outputs, Handle body,
                  const EntryList& results, Handle other, const EntryList& other_results) {
  const Array<Entry> lists[] = {EntriesOf(results), EntriesOf(other_results)};
  const Body bodies[] = {{&GraphAt(body), lists[0]},
                         {&GraphAt(other != 0 ? other : body), lists[1]}};
  AddControl(GraphAt(graph), StringsOf(inputs), {bodies, other != 0 ? 2U : 1U}, StringsOf(outputs));
}

// A new handle to a node's value, or 0 if only a run can tell it.
Handle KnownValue(Handle graph, const Text& name) {
  const Tensor& value = GraphAt(graph).value(GraphAt(graph).Require(StringOf(name))).tensor;
  return value.storage ? Publish(value) : 0;
}

NodeList DescribeRange(const Graph& graph, ValueId first, ValueId last) {
  NodeList list(val::array());
  for (ValueId id = first; id < last; ++id) {
    const Node& node = graph.node(id);
    if (node.is_temporary) continue;
    NodeInfo info;
    info.name = TextOf(node.name);
    info.kind = WordOf(kNodeKindNames[static_cast<int>(node.kind)]);
    info.shape = SizesOf(graph.value(id));
    info.dtype = WordOf(NameOf(graph.value(id).tensor.dtype));
    info.layout = TextOf(node.layout);
    if (node.operation != kNone) {
      const Operation& operation = graph.operations()[node.operation];
      info.op = WordOf(operation.def->name);
      info.label = TextOf(operation.label);
      info.inputs = ListOf<TextList>(
          graph.SourcesOf(id), [&](ValueId source) { return TextOf(graph.node(source).name); });
    }
    list.call<void>("push", info);
  }
  return list;
}

NodeList DescribeNodes(Handle graph) {
  return DescribeRange(GraphAt(graph), 0, GraphAt(graph).size());
}

// Empty if no node has the name.
NodeList DescribeNode(Handle graph, const Text& name) {
  const ValueId id = GraphAt(graph).Find(StringOf(name));
  return DescribeRange(GraphAt(graph), id, id == kNone ? id : id + 1);
}

// In the spelling that messages use.
Text NextLabel(Handle graph, const Text& name) {
  return WordOf(GraphAt(graph).NextLabel(StringOf(name)).c_str());
}

BridgeList ListBridges() {
  BridgeList list(val::array());
  for (const Framework* framework : AllFrameworks()) {
    for (const Bridge& bridge : framework->bridges) {
      list.call<void>("push", BridgeName{WordOf(framework->name), WordOf(bridge.type),
                                         framework->is_replaceable});
    }
  }
  return list;
}

}  // namespace

EMSCRIPTEN_BINDINGS(graph) {
  using emscripten::function;
  using emscripten::register_type;
  using emscripten::value_object;

  value_object<NodeInfo>("NodeInfo")
      .field("name", &NodeInfo::name)
      .field("kind", &NodeInfo::kind)
      .field("shape", &NodeInfo::shape)
      .field("dtype", &NodeInfo::dtype)
      .field("layout", &NodeInfo::layout)
      .field("op", &NodeInfo::op)
      .field("label", &NodeInfo::label)
      .field("inputs", &NodeInfo::inputs);
  register_type<NodeList>("NodeInfo[]");
  value_object<BridgeName>("BridgeName")
      .field("framework", &BridgeName::framework)
      .field("type", &BridgeName::type)
      .field("isReplaceable", &BridgeName::is_replaceable);
  register_type<BridgeList>("BridgeName[]");

  function("newGraph", Guarded<NewGraph>::Call);
  function("releaseGraph(graph)", +[](Handle graph) { delete &GraphAt(graph); });
  function("graphSize(graph)", +[](Handle graph) { return GraphAt(graph).size(); });
  function(
      "truncateGraph(graph, size)",
      +[](Handle graph, ValueId size) { GraphAt(graph).Truncate(size); });
  function(
      "markBridged(graph, first)",
      +[](Handle graph, ValueId first) { GraphAt(graph).MarkBridged(first); });
  function("addInput(graph, name, dtype, shape, layout)", Guarded<AddInput>::Call);
  function("addConstant(graph, name, tensor, layout)", Guarded<AddConstant>::Call);
  function("addOp(graph, type, inputs, outputs)", Guarded<AddOwnOp>::Call);
  function("convertOp(graph, framework, type, inputs, outputs, attrs)", Guarded<ConvertOp>::Call);
  function("addControl(graph, inputs, outputs, body, results, other, otherResults)",
           Guarded<AddControlOp>::Call);
  function("knownValue(graph, name)", Guarded<KnownValue>::Call);
  function("describeNodes(graph)", Guarded<DescribeNodes>::Call);
  function("describeNode(graph, name)", Guarded<DescribeNode>::Call);
  function("nextLabel(graph, name)", Guarded<NextLabel>::Call);
  function("listBridges", Guarded<ListBridges>::Call);
}

}  // namespace strew::bindings
