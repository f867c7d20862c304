// Running gather -> (multiply by per-row weights) -> reduction without the gathered rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/op.h"
#include "ops/rows.h"

namespace strew {

// In the order of `fusedOps` in web/graph/layout.ts.
enum class Fusion : int32_t {
  kSeparate,
  kEdges,  // Into a scatter or segment reduction, as gatherReduce.
  kBags,   // Into a sum or mean, as embeddingBag.
};

inline constexpr const char* kFusableGathers = "gather gatherNd";

// Which input of `op` may come from a fused gather, or kNone.
int ReducedInput(const OpDef& op);

// A gather, and perhaps its product with weights, that has been checked but not carried out.
class Chain {
 public:
  void NoteGather(const Call& call, const Plan& plan);
  void NoteScale(const Call& call, int chained_input);
  // Checks the gather's indices. Before this, only the queries below may be used.
  void ResolveIndices();

  // How the reduction `op` can take the rows, such that its result stays the same.
  Fusion Choose(const OpDef& op, const Call& call, const Plan& plan) const;
  // Whether one eager gatherReduce or embeddingBag (and an add) gives that result too.
  bool HasEagerForm(const OpDef& op, const Call& call, const Plan& plan) const;

  Tensor RunEdges(const OpDef& op, const Call& call, const Plan& plan) const;
  Tensor RunBags(const OpDef& op, const Call& call, const Plan& plan) const;
  // What the gather and the product give on their own.
  Tensor Materialize() const;

  const Addressing& addressing() const { return addressing_; }

 private:
  bool HasRowWeights() const;
  Tensor RowWeights() const;
  // The gathered shape, less the run of reduced axes that ends at the rows. Those become 1.
  Shape BaggedShape(const Call& call) const;

  Tensor table_;
  Tensor indices_;
  Addressing addressing_;
  Bounds bounds_ = Bounds::kError;
  Rows rows_;  // Until it is resolved, `has_skips` says whether it could have any.
  Shape gathered_;
  int row_axis_ = 0;  // The gathered shape's axes from here on lie within a row.
  Tensor weights_;
  bool has_weights_ = false;
};

}  // namespace strew
