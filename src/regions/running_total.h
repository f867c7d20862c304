// The total of a kTotal over all of a region's blocks.
//
// Each block gives a partial result, and those are added here in the order of the blocks, so that
// the rounding does not depend on which thread computed them. Float sums are kept in float64.
#pragma once

#include <cstddef>

#include "core/tensor.h"
#include "regions/instruction.h"

namespace strew {

class RunningTotal {
 public:
  // `terms` is the dtype of what `total` reduces.
  RunningTotal(const Instruction& total, DType terms);

  // Room for the partial results of so many blocks, a row for each.
  Tensor AllocatePartials(size_t blocks) const;
  // Adds the first `blocks` rows of such a tensor. It neither allocates nor fails.
  void Add(const Tensor& partials, size_t blocks) const;
  void Finish(const Tensor& output) const;

 private:
  const Instruction& total_;
  DType partial_type_;
  // The totals so far, then room for one block's partial result in the same dtype.
  Tensor totals_;
};

}  // namespace strew
