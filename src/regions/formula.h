// One op, written in terms. Ops whose formulas share a division into rows can run as one region.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>

#include "core/array.h"
#include "core/tensor.h"
#include "regions/term.h"

namespace strew {

class Formula {
 public:
  // No input is empty. They must last while terms are added.
  explicit Formula(std::span<const Tensor* const> inputs = {}) : inputs_(inputs) {}

  TermId Add(const Term& term);
  const Term& operator[](TermId id) const { return terms[id]; }

  // An input that is read a block at a time, and so may come from the same region.
  TermId ByRows(size_t slot);
  // An input of which every block may read any part.
  TermId Whole(size_t slot);
  // An input as `dtype`, broadcast to `shape`.
  TermId Broadcast(size_t slot, const Shape& shape, DType dtype);
  TermId Constant(Element value, DType dtype, size_t size);

  TermId Cast(TermId x, DType dtype);
  TermId Map(MapKernel kernel, DType result, std::initializer_list<TermId> sources);
  // Of terms of one size, as the op on tensors would give it in `dtype`.
  TermId Combine(Binary op, TermId a, TermId b, DType dtype);
  TermId Transform(Unary op, TermId x, DType dtype);
  TermId Repeat(TermId x, const AxisSplit& split);
  // A sum, minimum or maximum within rows, in a dtype at least 32 bits wide.
  TermId ReduceRows(TermId x, const AxisSplit& split, Reduce reduce);
  // The row numbers that the indices in `slot` give.
  TermId Resolve(size_t slot, const Addressing& addressing, Bounds bounds);

  Array<Term> terms;

 private:
  TermId Tile(TermId whole, size_t times);

  std::span<const Tensor* const> inputs_;
};

}  // namespace strew
