// A graph drawn a call at a time, from the library's own ops or through the bridges.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "graph/add_op.h"
#include "graph/program.h"
#include "support/case.h"

namespace strew::test {

// All that can be seen of a graph's nodes, as text.
std::string Listing(const Graph& graph);

class Sketch {
 public:
  using Step = std::function<void(Graph&)>;

  explicit Sketch(Choices& choose) : choose_(choose), random_(choose.Byte()) {}

  // Each returns whether the graph took it. A refusal must leave the graph as it was.
  bool AddCase(const Case& drawn);
  // A gather, perhaps weighted, into a reduction: what a program may fuse.
  bool AddChain();
  // Ops that can share a pass over rows, which fill several blocks and mostly part of one more.
  bool AddRegion();
  bool AddConversion(const char* framework, const char* type);

  const Graph& graph() const { return graph_; }
  // The calls that made the graph.
  const std::vector<Step>& steps() const { return steps_; }
  std::vector<const Tensor*> Feeds() const;
  // The last node and a few others.
  std::vector<ValueId> DrawOutputs();
  // What eager calls give for a node; without storage where they fail, or after a bridge.
  Tensor Eager(ValueId id) const;

 private:
  std::optional<Error> Try(Step step);
  String NewName(bool may_rebind);
  ValueId AddLeaf(Argument operand);
  ValueId AddSmallLeaf();
  ValueId AnyNode();
  // The ways in which a chain or a region ends in a scatter of the first `lead` axes of `rows`.
  bool AddScatter(ValueId rows, int lead);
  bool Apply(const OpDef& op, const std::vector<ValueId>& inputs, Attrs attrs);
  Tensor SmallNumbers();
  // The operands of onnxruntime's lookup or product by blocks, which never fit together by chance.
  void DrawBlockTable(bool is_product, std::vector<Entry>& inputs, std::vector<Entry>& attrs);

  Choices& choose_;
  Random random_;
  Graph graph_;
  std::vector<Step> steps_;
  std::vector<Tensor> feeds_;
  std::vector<Tensor> eager_;
};

// Compiles the sketch and runs it, whole and a step at a time. The results must agree with each
// other, with what the graph inferred, and with eager calls. Returns whether it ran.
bool CheckProgram(Sketch& sketch);

}  // namespace strew::test
