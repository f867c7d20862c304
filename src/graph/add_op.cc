#include "graph/add_op.h"

#include <utility>

namespace strew {
namespace {

Operand OperandOf(const Graph& graph, const Entry& input) {
  if (input.key.empty()) return {input.text.empty() ? kNone : graph.Require(input.text)};
  for (int number = 0; number < kAttrCount; ++number) {
    const auto attr = static_cast<Attr>(number);
    const AttrInfo& info = InfoOf(attr);
    if (input.key != info.name || !IsOneOf(info.kind, "integer shape list")) continue;
    const Reading reading = number < kScalarAttrCount ? Reading::kElement : Reading::kIntegers;
    return {graph.Require(input.text), reading, attr};
  }
  Fail(Code::kArgument, "{} cannot be read from a node", input.key);
}

}  // namespace

ValueId AddOp(Graph& graph, const std::string& type, std::span<const Entry> inputs,
              std::span<const Entry> outputs, const Attrs& attrs) {
  Operation operation;
  operation.def = FindOp(type);
  if (!outputs.empty()) operation.label = graph.NextLabel(outputs[0].text);
  if (operation.def == nullptr)
    Fail(Code::kGraph, "{}: there is no op '{}'", operation.label, type);
  std::string names[kMaxOutputs];
  try {
    if (outputs.size() != static_cast<size_t>(operation.def->outputs)) {
      Fail(Code::kGraph, "got {} output names, but needs {}", outputs.size(),
           operation.def->outputs);
    }
    for (size_t at = 0; at < outputs.size(); ++at) names[at] = outputs[at].text;
    for (const bool is_attr : {false, true}) {
      for (const Entry& input : inputs) {
        if (input.key.empty() != is_attr) operation.operands.push_back(OperandOf(graph, input));
      }
    }
  } catch (const Error& error) {
    FailIn(operation, error);
  }
  operation.SetAttrs(attrs);
  return graph.AddOperation(std::move(operation), names);
}

}  // namespace strew
