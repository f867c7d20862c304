// A Graph is the list of named nodes that a caller builds: inputs, constants, and the results of
// operations. Nodes are only ever appended, so the list is always in an order in which it can run.
// Adding an operation infers the dtypes and shapes of its results, as far as they can be known.
//
// Compile (program.h) turns a graph into a Program, which is what runs.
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
  String declared_name;  // The name that it was declared under, by which an input is fed.
  String layout;
  NodeKind kind = NodeKind::kVariable;
  bool is_temporary = false;  // An intermediate result of a bridge, which has no name of its own.
  int32_t operation = kNone;

  // An operation's output may take a name that is in use. The node that had it is then renamed to
  // `name_var_N`, and is recorded here so that Truncate can give the name back.
  ValueId earlier = kNone;
  // The last N used in this name's labels, `name_op_N`, and in its `name_var_N`.
  int32_t labels = 0;
  int32_t renamings = 0;
  ValueId next_in_bucket = kNone;
};

// A call that fails leaves the graph as it was.
class Graph {
 public:
  // Removes the nodes that are added during its life, unless Commit is called.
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

  // `value` has no storage, and its shape may hold kUnknown.
  ValueId AddInput(const String& name, const Value& value, const String& layout);
  // Shares the tensor's storage. An empty name makes a temporary.
  ValueId AddConstant(const String& name, const Tensor& tensor, const String& layout);
  // `names` has a name for each output, and an empty one makes a temporary. An operation that has
  // no label gets NextLabel of its first name. Returns the id of the first output; the others
  // follow.
  ValueId AddOperation(Operation operation, std::span<const String> names);

  // Marks the operations of all nodes from `first` on as added by a bridge.
  void MarkBridged(ValueId first) noexcept;
  // Sets the blame of one operand of the operation that was added last.
  void SetLastBlame(size_t slot, Blame blame) { operations_.back().operands[slot].blame = blame; }
  // Removes nodes from the end, until `size` are left.
  void Truncate(ValueId size) noexcept;

  ValueId Find(const String& name) const;  // Or kNone.
  ValueId Require(const String& name) const;
  // The label, `name_op_N`, for the next operation whose first output is `name`.
  String NextLabel(const String& name) const;

  ValueId size() const { return static_cast<ValueId>(nodes_.size()); }
  const Node& node(ValueId id) const { return nodes_[id]; }
  const Value& value(ValueId id) const { return values_[id]; }
  const Array<Operation>& operations() const { return operations_; }
  // The named nodes that a variable is computed from, looking through temporaries.
  Array<ValueId> SourcesOf(ValueId id) const;

 private:
  ValueId Append(const String& name, NodeKind kind, const Value& value, const String& layout);
  Array<Value> InferOutputs(Operation& operation) const;

  // Names are looked up in a hash table whose buckets are lists linked through the nodes. Removing
  // or renaming a node therefore allocates nothing, and cannot fail.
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
