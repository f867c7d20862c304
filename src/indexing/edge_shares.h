// For the gradient of gatherReduce under 'min', 'max' or 'prod'. An edge's message is the row that
// it gathers, times its weight. This finds the derivative of the reduced row with respect to each
// message, a block of edges at a time, so that the messages are never all in memory.
#pragma once

#include "core/function_ref.h"
#include "indexing/edge_block.h"

namespace strew {

class EdgeShares {
 public:
  using Messages = FunctionRef<Tensor()>;

  // Steps `block` through all the edges, to reduce them into a table of `shape`. `slots` has each
  // edge's row in that table, and `messages` returns the messages of the current block, as `dtype`.
  EdgeShares(EdgeBlock& block, const Messages& messages, const Rows& slots, const Shape& shape,
             Reduce reduce, DType dtype);

  // The derivatives for the current block of edges, given their messages.
  Tensor Of(const Tensor& messages) const;

 private:
  Tensor Pick(const Tensor& table) const { return block_.Pick(table, slots_, table.dtype); }
  Tensor IsTied(const Tensor& messages) const;
  // Messages that tie for the extreme share it equally. If the extreme is NaN, all get NaN.
  Tensor OfExtreme(const Tensor& messages) const;
  // The product of the row's other messages, in float64. Dividing the whole product by the message
  // would fail where that product is 0, infinite or out of range, so those cases are kept apart.
  Tensor OfProduct(const Tensor& messages) const;

  EdgeBlock& block_;
  const Rows& slots_;
  bool is_product_;
  // The reduced table. It is computed again here, because messages cannot be compared with a result
  // that was rounded to float16. For a product it leaves out zeros and infinities.
  Tensor result_;
  Tensor count_;  // How many messages tie for an extreme, or how many factors of a product are 0.
  Tensor logs_;   // The logarithm of the magnitude of `result_`, which cannot overflow.
  Tensor infinities_;  // How many factors are infinite.
};

}  // namespace strew
