// Builds a WebAssembly module with one function, a loop that takes four rows in each turn:
//
//   int run(uint8_t* const* addresses, const uint32_t* arguments, size_t rows)
//
// It returns 1, or 0 as soon as a check fails. `rows` is a positive multiple of 4.
//
// Expressions form a graph of nodes. Equal expressions share a node, and a node is printed only
// when a statement needs it, so callers may build more than they use. A node that is the same in
// every turn is printed before the loop. Each gets a local, and the engine allocates the registers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/array.h"
#include "regions/generator/wasm_ops.h"

namespace strew::generator {

using NodeId = int32_t;
inline constexpr NodeId kNoNode = -1;

struct Node {
  Op op;
  NodeId operands[3] = {kNoNode, kNoNode, kNoNode};
  // A constant, a local's index, an offset in memory, or a shuffle's four lanes, one in each byte.
  uint32_t immediate = 0;
  uint8_t lane = 0;
  bool is_invariant = false;
  // Tells apart two loads from one address, if a store to it may come between them.
  uint32_t stores_before = 0;

  bool operator==(const Node& other) const = default;
};

class Loop {
 public:
  Loop();

  const Node& operator[](NodeId id) const { return entries_[id].node; }

  NodeId Apply(Op op, NodeId a, NodeId b = kNoNode, NodeId c = kNoNode);
  NodeId Integer(uint32_t value);
  NodeId Splat(uint32_t value) { return Apply(Op::kSplat, Integer(value)); }
  // Lanes are 32 bits wide. Those of `a` are numbered 0 to 3, and those of `b` 4 to 7.
  NodeId Shuffle(NodeId a, NodeId b, const uint8_t (&lanes)[4]);
  NodeId ExtractLane(Op op, NodeId vector, int lane);

  // `addresses[index]`, and the number of this turn's first row.
  NodeId Address(size_t index);
  NodeId Row() const { return row_; }
  // A number that is passed to the function, so that the code does not depend on it.
  NodeId Argument(uint32_t value);

  // A load stays in the loop, after the checks that come before the statement that needs it.
  // `vector` and `lane` are for the loads that replace one lane.
  NodeId Load(Op op, NodeId address, size_t offset, NodeId vector = kNoNode, int lane = 0);
  // For memory that the loop does not write, at an address that needs no check.
  NodeId LoadOnce(Op op, NodeId address, size_t offset);
  // For memory that earlier statements may have written. Use it in the very next statement.
  NodeId Reload(Op op, NodeId address, size_t offset);

  // Statements, which run in the order of these calls.
  void Evaluate(NodeId id);
  void Store(Op op, NodeId address, size_t offset, NodeId value, int lane = 0);
  void FailIf(NodeId condition);

  // These let a caller build an expression, see what it would cost, and take it back.
  size_t size() const { return entries_.size(); }
  size_t CountInLoopSince(size_t size) const;
  void ForgetSince(size_t size);

  const Array<uint32_t>& arguments() const { return arguments_; }
  // The module imports the heap as `a.b`, and exports the function as `c`.
  Array<uint8_t> Finish(bool is_heap_shared) const;

 private:
  struct Entry {
    Node node;
    NodeId next_in_bucket;
    int32_t local = -1;  // Set once it has been printed.
  };

  NodeId Intern(const Node& node);
  NodeId& BucketOf(const Node& node);
  void Print(const Node& node, Array<uint8_t>& code) const;

  Array<Entry> entries_;
  Array<NodeId> buckets_;
  Array<uint32_t> arguments_;
  Array<uint8_t> local_types_;
  Array<uint8_t> prologue_;
  Array<uint8_t> body_;
  uint32_t stores_ = 0;
  NodeId row_;
};

}  // namespace strew::generator
