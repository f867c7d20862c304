// Running gather -> (multiply by per-row weights) -> reduction without the gathered rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "indexing/rows.h"
#include "ops/op.h"

namespace strew {

enum class Fusion : int32_t {
  kSeparate,
  kEdges,  // Into a scatter or segment reduction, as gatherReduce.
  kBags,   // Into a sum or mean, as embeddingBag.
};
// The op that a fused chain is known as.
inline constexpr const char* kFusionNames[] = {"", "gatherReduce", "embeddingBag"};

// A step's part in a chain.
enum class Part : uint8_t {
  kAlone,
  kGather,
  kPass,    // Between the gather and the reduction: the product, or an op that may change nothing.
  kSpread,  // Repeats a column of row numbers for scatterElements, as PyTorch's exports do.
  kReduce,
};

// The part that `op` could take.
Part PartOf(const OpDef& op);

// Which input of a reduction may come from a fused gather.
int ReducedInput(const OpDef& op);

// The early steps of one chain, which have been checked but not carried out.
class Chain {
 public:
  // Takes over a step before the reduction, unless its shapes rule that out. It reads no storage.
  bool Defer(Part part, const OpDef& op, const Call& call, const Plan& plan, int chained_input);
  // Checks a deferred gather's indices. Nothing can be run before this.
  void ResolveIndices();

  // The row numbers of a deferred spread, or null.
  const Tensor* column() const { return has_column_ ? &column_ : nullptr; }
  // Makes scatterElements' plan take `column()` as its indices, if it then moves whole rows.
  bool AddressByColumn(const Call& call, Plan& plan) const;

  // How the reduction `op` can take the rows, such that its result stays the same.
  Fusion Choose(const OpDef& op, const Call& call, const Plan& plan) const;
  // Whether one eager gatherReduce or embeddingBag (and an add) gives that result too.
  bool HasEagerForm(const OpDef& op, const Call& call, const Plan& plan) const;

  Tensor RunEdges(const OpDef& op, const Call& call, const Plan& plan) const;
  Tensor RunBags(const Call& call, const Plan& plan) const;

  // Whether a gather is still waiting.
  bool is_open() const { return is_open_; }
  void Close() { is_open_ = false; }
  // What the deferred gather and passes give on their own.
  Tensor Materialize() const;

 private:
  bool DeferPass(const OpDef& op, const Call& call, const Plan& plan, int chained_input);
  // The axis of `shape` from which on it lies within one row; 0 also where there is none.
  int RowAxis(const Shape& shape) const;
  // The shape of the rows, less the run of reduced axes that ends at them. Those become 1.
  Shape BaggedShape(const Call& call) const;
  Tensor RowWeights() const;

  bool is_open_ = false;
  bool has_weights_ = false;
  bool has_column_ = false;
  Bounds bounds_ = Bounds::kError;
  Tensor table_;
  Tensor indices_;
  Tensor weights_;
  Tensor column_;
  Addressing addressing_;
  Rows rows_;       // Until it is resolved, `has_skips` says whether it could have any.
  Shape shape_;     // Of the gathered rows, after the last pass.
  Shape weighted_;  // Of the gathered rows, where they met the weights.
};

}  // namespace strew
