// The weighted sums of gathered rows that gradients are made of.
#pragma once

#include "indexing/scatter_job.h"

namespace strew {

// ScatterRows, for a sum in which the source rows (kFirst) or the weights (kSecond) may be a
// cotangent. A term whose cotangent is 0 then adds nothing, even if its other factor is not finite.
void ScatterWeightedRows(const ScatterJob& job, Cotangent cotangent, const Tensor& target);

}  // namespace strew
