// How much of each edge's message shows in a minimum, maximum or product over edges: the partial
// derivatives, worked out a block of edges at a time.
#pragma once

#include "core/function_ref.h"
#include "indexing/edge_block.h"

namespace strew {

class EdgeShares {
 public:
  using Messages = FunctionRef<Tensor()>;

  // Goes over all the runs of `block`, whose edges lead to the `slots` of a table of `shape`.
  // `messages` gives those of the present run, as `dtype`.
  EdgeShares(EdgeBlock& block, const Messages& messages, const Rows& slots, const Shape& shape,
             Reduce reduce, DType dtype);

  // The partials of the block's present run, from its messages.
  Tensor Of(const Tensor& messages) const;

 private:
  Tensor Pick(const Tensor& table) const { return block_.Pick(table, slots_, table.dtype); }
  Tensor IsTied(const Tensor& messages) const;
  // Ties share equally, and all the messages of a NaN get NaN.
  Tensor OfExtreme(const Tensor& messages) const;
  // The product of the other messages, in float64, even where the whole is 0, infinite or out of
  // range.
  Tensor OfProduct(const Tensor& messages) const;

  EdgeBlock& block_;
  const Rows& slots_;
  bool is_product_;
  // Worked out again, since a float16 result is too coarse to find its ties by.
  Tensor result_;
  Tensor count_;  // Of an extreme's ties, or a product's zeros.
  Tensor logs_;
  Tensor infinities_;
};

}  // namespace strew
