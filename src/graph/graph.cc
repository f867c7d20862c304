#include "graph/graph.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace strew {
namespace {

// The input whose layout the result inherits: the first, unless that is indices or a condition.
ValueId LayoutSource(const Operation& operation) {
  const auto inputs = operation.def->inputs;
  const bool is_selector = inputs.size() > 1 && (inputs.begin()->role == Role::kIndices ||
                                                 inputs.begin()->role == Role::kCondition);
  const size_t slot = is_selector ? 1 : 0;
  return slot < operation.operands.size() ? operation.operands[slot].value : kNone;
}

void RequireDistinct(std::span<const String> names) {
  for (auto name = names.begin(); name != names.end(); ++name) {
    if (name->empty() || std::find(names.begin(), name, *name) == name) continue;
    Fail(Code::kGraph, "{} outputs are named '{}'", names.size() == 2 ? "both" : "two", *name);
  }
}

}  // namespace

ValueId Graph::AddInput(const String& name, const Value& value, const String& layout) {
  CheckShape(value.tensor.shape);
  return Append(name, NodeKind::kInput, value, layout);
}

ValueId Graph::AddConstant(const String& name, const Tensor& tensor, const String& layout) {
  return Append(name, NodeKind::kConstant, {tensor}, layout);
}

ValueId Graph::AddOperation(Operation operation, std::span<const String> names) {
  if (operation.label.empty()) operation.label = NextLabel(names[0]);
  Transaction transaction(*this);
  try {
    RequireDistinct(names);
    const ValueId source = LayoutSource(operation);
    const String layout = source == kNone ? kDefaultLayout : nodes_[source].layout;
    const Array<Value> outputs = InferOutputs(operation);
    for (size_t at = 0; at < outputs.size(); ++at) {
      operation.outputs.push_back(Append(names[at], NodeKind::kVariable, outputs[at], layout));
      Node& node = nodes_.back();
      node.operation = static_cast<int32_t>(operations_.size());
      ++node.labels;
      if (node.is_temporary) node.name = operation.label;
    }
  } catch (const Error& error) {
    FailIn(operation, error);
  }
  operations_.push_back(std::move(operation));
  transaction.Commit();
  return operations_.back().outputs[0];
}

Array<Value> Graph::InferOutputs(Operation& operation) const {
  const OpDef& op = *operation.def;
  Arguments arguments;
  arguments.Read(operation, values_.data());
  Plan plan;
  Array<Value> outputs = Infer(op, arguments, plan);
  const Call call = arguments.call();

  // A scatter's shape is known from its target or its `shape`, even if its indices' rank is not.
  if (Value& result = outputs[0]; !result.has_rank) {
    if (op.Is(Trait::kUpdatesInput)) {
      result = values_[operation.operands[0].value];
      result.tensor.storage = {};
    } else if (op.Is(Trait::kShapeFromAttr) && !arguments.HasReadAttrs()) {
      result = {{call.attrs.List(Attr::kShape), plan.dtype(), {}}};
      CheckShape(result.tensor.shape);
    }
  }

  // If every attribute that comes from a node is known now, store the values. Runs then need not
  // read those nodes, nor compute them.
  if (arguments.HasReadAttrs() && arguments.AreAttrsKnown()) {
    operation.SetAttrs(call.attrs);
    operation.operands.EraseIf(
        [](const Operand& operand) { return operand.reading != Reading::kInput; });
  }
  return outputs;
}

ValueId Graph::Append(const String& name, NodeKind kind, const Value& value, const String& layout) {
  Node node{name, name, layout, kind, name.empty()};
  node.earlier = Find(name);
  String earlier_name;
  if (node.earlier != kNone) {
    const Node& earlier = nodes_[node.earlier];
    if (kind != NodeKind::kVariable) Fail(Code::kGraph, "the name '{}' is in use already", name);
    if (earlier.kind == NodeKind::kConstant) {
      Fail(Code::kGraph, "'{}' is a constant, whose name cannot be rebound", name);
    }
    node.labels = earlier.labels;
    node.renamings = earlier.renamings;
    do {
      earlier_name = Format("{}_var_{}", name, ++node.renamings);
    } while (Find(earlier_name) != kNone);
  }

  const ValueId id = size();
  if (nodes_.size() >= buckets_.size()) GrowIndex();
  values_.resize(id + 1);
  nodes_.push_back(std::move(node));
  values_[id] = value;
  if (const ValueId earlier = nodes_[id].earlier; earlier != kNone) Rename(earlier, earlier_name);
  Index(id);
  return id;
}

void Graph::MarkBridged(ValueId first) noexcept {
  for (ValueId id = first; id < size(); ++id) {
    if (nodes_[id].operation != kNone) operations_[nodes_[id].operation].is_bridged = true;
  }
}

void Graph::Truncate(ValueId size) noexcept {
  for (ValueId id = this->size() - 1; id >= size; --id) {
    Node& node = nodes_[id];
    Unindex(id);
    if (node.earlier != kNone) Rename(node.earlier, node.name);
    if (node.operation != kNone) operations_.Truncate(node.operation);
    values_[id].tensor.storage = {};
    nodes_.pop_back();
  }
}

ValueId Graph::Find(const String& name) const {
  ValueId id = buckets_.empty() ? kNone : buckets_[BucketOf(name)];
  while (id != kNone && nodes_[id].name != name) id = nodes_[id].next_in_bucket;
  return id;
}

ValueId Graph::Require(const String& name) const {
  const ValueId id = Find(name);
  if (id == kNone) Fail(Code::kGraph, "the graph has no node named '{}'", name);
  return id;
}

String Graph::NextLabel(const String& name) const {
  const ValueId id = Find(name);
  return Format("{}_op_{}", name, id == kNone ? 1 : nodes_[id].labels + 1);
}

Array<ValueId> Graph::SourcesOf(ValueId id) const {
  Array<ValueId> sources;
  Array<ValueId> waiting = {id};
  while (!waiting.empty()) {
    const ValueId next = waiting.back();
    waiting.pop_back();
    const Node& node = nodes_[next];
    if (next != id && !node.is_temporary) {
      sources.push_back(next);
    } else if (node.operation != kNone) {
      for (const Operand& operand : std::views::reverse(operations_[node.operation].operands)) {
        if (operand.value != kNone) waiting.push_back(operand.value);
      }
    }
  }
  return sources;
}

size_t Graph::BucketOf(const String& name) const {
  uint32_t hash = 2166136261U;  // FNV-1a
  for (const char* letter = name.c_str(); *letter != '\0'; ++letter)
    hash = (hash ^ static_cast<uint8_t>(*letter)) * 16777619U;
  return hash % buckets_.size();
}

void Graph::Index(ValueId id) noexcept {
  Node& node = nodes_[id];
  if (!node.is_temporary) node.next_in_bucket = std::exchange(buckets_[BucketOf(node.name)], id);
}

void Graph::Unindex(ValueId id) noexcept {
  const Node& node = nodes_[id];
  if (node.is_temporary) return;
  ValueId* link = &buckets_[BucketOf(node.name)];
  while (*link != id) link = &nodes_[*link].next_in_bucket;
  *link = node.next_in_bucket;
}

void Graph::Rename(ValueId id, const String& name) noexcept {
  Unindex(id);
  nodes_[id].name = name;
  Index(id);
}

void Graph::GrowIndex() {
  buckets_ = Array<ValueId>(2 * buckets_.size() + 31, kNone);
  for (ValueId id = 0; id < size(); ++id) Index(id);
}

}  // namespace strew
