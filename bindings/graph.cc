// Building and describing graphs.
#include "graph/graph.h"

#include <emscripten/bind.h>

#include "bridges/block_tables.h"
#include "bridges/bridge.h"
#include "exchange.h"
#include "graph/control.h"
#include "values.h"

namespace strew::bindings {
namespace {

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

void AddPacked(Handle graph, const Text& name, Handle bytes, const Sizes& shape) {
  AddPackedConstant(GraphAt(graph), StringOf(name), FromHandle(bytes), DimsOf(shape));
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

// Adds a branch or a loop. `other` is the graph of a branch's else side, and is 0 for a loop.
void AddControlOp(Handle graph, const TextList& inputs, const TextList& outputs, Handle body,
                  const EntryList& results, Handle other, const EntryList& other_results) {
  const Array<Entry> lists[] = {EntriesOf(results), EntriesOf(other_results)};
  const Body bodies[] = {{&GraphAt(body), lists[0]},
                         {&GraphAt(other != 0 ? other : body), lists[1]}};
  AddControl(GraphAt(graph), StringsOf(inputs), {bodies, other != 0 ? 2U : 1U}, StringsOf(outputs));
}

// A new handle to a node's value, or 0 if that is not known until the graph runs.
Handle ValueIfKnown(Handle graph, const Text& name) {
  const Tensor& value = GraphAt(graph).value(GraphAt(graph).Require(StringOf(name))).tensor;
  return value.storage ? Publish(value) : 0;
}

String Describe(const Graph& graph, ValueId id) {
  const Node& node = graph.node(id);
  const Value& value = graph.value(id);
  String origin;
  if (node.operation != kNone) {
    const Operation& operation = graph.operations()[node.operation];
    Joined inputs(",");
    for (const ValueId source : graph.SourcesOf(id)) inputs.Add(Quoted(graph.node(source).name));
    origin = Format(R"(,"op":"{}","label":"{}","inputs":[{}])", operation.def->name,
                    operation.label, inputs.text());
  }
  return Format(R"({"name":"{}","kind":"{}","shape":{},"dtype":"{}","layout":"{}"{}})", node.name,
                kNodeKindNames[static_cast<int>(node.kind)],
                value.has_rank ? Piece(value.tensor.shape) : "null", value.tensor.dtype,
                node.layout, origin);
}

Json DescribeNodes(Handle handle) {
  const Graph& graph = GraphAt(handle);
  Joined nodes(",");
  for (ValueId id = 0; id < graph.size(); ++id) {
    if (!graph.node(id).is_temporary) nodes.Add(Describe(graph, id));
  }
  return ListOf(nodes);
}

// A list of one description, or an empty list if no node has the name.
Json DescribeNode(Handle graph, const Text& name) {
  const ValueId id = GraphAt(graph).Find(StringOf(name));
  Joined nodes(",");
  if (id != kNone) nodes.Add(Describe(GraphAt(graph), id));
  return ListOf(nodes);
}

// The label that the next op with this output would get, escaped as it is in error messages.
Text NextLabel(Handle graph, const Text& name) {
  return TextOf(GraphAt(graph).NextLabel(StringOf(name)));
}

Json ListBridges() {
  Joined bridges(",");
  for (const Framework* framework : AllFrameworks()) {
    for (const Bridge& bridge : framework->bridges) {
      bridges.Add(Format(R"({"framework":"{}","type":"{}"})", framework->name, bridge.type));
    }
  }
  return ListOf(bridges);
}

}  // namespace

EMSCRIPTEN_BINDINGS(graph) {
  using emscripten::function;
  function("newGraph", Catching<NewGraph>::Call);
  function("releaseGraph(graph)", +[](Handle graph) { delete &GraphAt(graph); });
  function("graphSize(graph)", +[](Handle graph) { return GraphAt(graph).size(); });
  function(
      "truncateGraph(graph, size)",
      +[](Handle graph, ValueId size) { GraphAt(graph).Truncate(size); });
  function(
      "markBridged(graph, first)",
      +[](Handle graph, ValueId first) { GraphAt(graph).MarkBridged(first); });
  function("addInput(graph, name, dtype, shape, layout)", Catching<AddInput>::Call);
  function("addConstant(graph, name, tensor, layout)", Catching<AddConstant>::Call);
  function("addPackedConstant(graph, name, bytes, shape)", Catching<AddPacked>::Call);
  function("addOp(graph, type, inputs, outputs)", Catching<AddOwnOp>::Call);
  function("convertOp(graph, framework, type, inputs, outputs, attrs)", Catching<ConvertOp>::Call);
  function("addControl(graph, inputs, outputs, body, results, other, otherResults)",
           Catching<AddControlOp>::Call);
  function("knownValue(graph, name)", Catching<ValueIfKnown>::Call);
  function("describeNodes(graph)", Catching<DescribeNodes>::Call);
  function("describeNode(graph, name)", Catching<DescribeNode>::Call);
  function("nextLabel(graph, name)", Catching<NextLabel>::Call);
  function("listBridges", Catching<ListBridges>::Call);
}

}  // namespace strew::bindings
