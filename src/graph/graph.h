// A graph of named nodes. Nodes are only ever appended, so their order is an order to run them in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/array.h"
#include "core/string.h"
#include "graph/operation.h"

namespace strew {

enum class NodeKind : uint8_t { kInput, kConstant, kVariable };
inline constexpr const char* kNodeKindNames[] = {"input", "constant", "variable"};

inline constexpr const char* kDefaultLayout = "NCHW";

struct Node {
  String name;
  String first_name;  // From before any rebinding; an input is fed under it.
  String layout;
  NodeKind kind = NodeKind::kVariable;
  bool is_temporary = false;  // A bridge's own step on the way; no name leads to it.
  int32_t operation = kNone;

  // The node that held the name before, and how far the name's labels and retired nodes have
  // counted.
  ValueId earlier = kNone;
  int32_t labels = 0;
  int32_t retired = 0;
  ValueId next_in_bucket = kNone;
};

// A call that fails leaves the graph as it was.
class Graph {
 public:
  // Undoes what was added during its life, unless it is committed.
  class Transaction {
   public:
    explicit Transaction(Graph& graph) : graph_(graph), size_(graph.size()) {}
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction() { graph_.Truncate(size_); }
    void Commit() { size_ = graph_.size(); }

   private:
    Graph& graph_;
    ValueId size_;
  };

  // An input's shape may hold kUnknown, and it has no storage.
  ValueId AddInput(const String& name, const Value& value, const String& layout);
  // Shares the tensor's storage. An empty name makes a temporary.
  ValueId AddConstant(const String& name, const Tensor& tensor, const String& layout);
  // `names` has one for each output; an empty one makes a temporary. An operation without a label
  // gets the next one of its first name. Returns the first output, which the others follow.
  ValueId AddOperation(Operation operation, std::span<const String> names);

  // Records that a bridge has added every node from the `first` on.
  void MarkBridged(ValueId first) noexcept;
  // Takes back every node from the `size`th on.
  void Truncate(ValueId size) noexcept;

  ValueId Find(const String& name) const;  // Or kNone.
  ValueId Require(const String& name) const;
  String NextLabel(const String& name) const;

  ValueId size() const { return static_cast<ValueId>(nodes_.size()); }
  const Node& node(ValueId id) const { return nodes_[id]; }
  const Value& value(ValueId id) const { return values_[id]; }
  const Array<Operation>& operations() const { return operations_; }
  // The named nodes that a variable is made from, past any temporaries.
  Array<ValueId> SourcesOf(ValueId id) const;

 private:
  ValueId Append(const String& name, NodeKind kind, const Value& value, const String& layout);
  Array<Value> InferOutputs(Operation& operation) const;

  // Names are hashed into chains that run through the nodes, so taking one back cannot fail.
  size_t BucketOf(const String& name) const;
  void Index(ValueId id) noexcept;
  void Unindex(ValueId id) noexcept;
  void Rename(ValueId id, const String& name) noexcept;
  void GrowIndex();

  Array<Node> nodes_;
  Array<Value> values_;
  Array<Operation> operations_;
  Array<ValueId> buckets_;
};

}  // namespace strew
