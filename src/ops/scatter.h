#pragma once

#include "core/tensor.h"
#include "ops/op.h"

namespace strew {

// A call of `scatter` whose result replaces `x`, its first input. All or nothing; storage that `x`
// shares is copied first.
void ScatterInPlace(const Call& call, Tensor& x);

}  // namespace strew
