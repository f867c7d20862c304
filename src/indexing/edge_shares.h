// How much of each edge's message shows in a minimum, maximum or product over edges: the partial
// derivatives, worked out a block of edges at a time.
#pragma once

#include <functional>

#include "core/function_ref.h"
#include "indexing/edge_block.h"

namespace strew {

// Gives a tensor for the block's present run.
using BlockValues = std::function<Tensor(const Tensor& messages)>;
using Messages = FunctionRef<Tensor()>;

// Each goes over all the runs of `block`, whose edges lead to the `slots` of a table of `shape`.
// The result then gives the partials of any run, from its messages.

// Ties share equally, and all the messages of a NaN get NaN.
BlockValues SharesOfExtreme(EdgeBlock& block, const Messages& messages, const Rows& slots,
                            const Shape& shape, Reduce reduce, DType dtype);

// The product of the other messages, in float64, even where the whole is 0, infinite or out of
// range.
BlockValues SharesOfProduct(EdgeBlock& block, const Messages& messages, const Rows& slots,
                            const Shape& shape);

}  // namespace strew
