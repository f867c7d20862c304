#include "graph/add_op.h"

#include <utility>

#include "graph/sequence.h"
#include "ops/registry.h"

namespace strew {
namespace {

Operand OperandOf(const Graph& graph, const Entry& input) {
  if (input.key.empty()) return {input.text.empty() ? kNone : graph.Require(input.text)};
  for (int number = 0; number < kAttrCount; ++number) {
    const auto attr = static_cast<Attr>(number);
    const AttrInfo& info = InfoOf(attr);
    if (input.key != info.name || !(IsList(attr) || info.kind == AttrKind::kInteger)) continue;
    const Reading reading = IsList(attr) ? Reading::kIntegers : Reading::kElement;
    return {graph.Require(input.text), reading, attr};
  }
  Fail(Code::kArgument, "{} cannot be read from a node", input.key);
}

}  // namespace

ValueId AddOp(Graph& graph, const String& type, std::span<const Entry> inputs,
              std::span<const String> outputs, const Attrs& attrs) {
  Operation operation;
  operation.def = FindOp(type.c_str());
  if (operation.def == nullptr) operation.def = FindSequenceOp(type.c_str());
  if (!outputs.empty()) operation.label = graph.NextLabel(outputs[0]);
  if (operation.def == nullptr)
    Fail(Code::kGraph, "{}: there is no op '{}'", operation.label, type);
  try {
    if (outputs.size() != operation.def->outputs.size()) {
      Fail(Code::kGraph, "got {} output names, but needs {}", outputs.size(),
           operation.def->outputs.size());
    }
    for (const bool is_attr : {false, true}) {
      for (const Entry& input : inputs) {
        if (input.key.empty() != is_attr) operation.operands.push_back(OperandOf(graph, input));
      }
    }
  } catch (const Error& error) {
    FailIn(operation, error);
  }
  operation.SetAttrs(attrs);
  return graph.AddOperation(std::move(operation), outputs);
}

}  // namespace strew
