// The path of ScatterRows that takes the picks as they come, and updates each row where it lies.
#pragma once

#include "indexing/scatter_job.h"

namespace strew {

// Whether addressed rows must be set to the reduction's identity first.
bool NeedsReset(const ScatterJob& job, DType dtype);

// The job has `terms`, weights of that dtype and no more than one for each pick. Its target has
// that dtype too, or is float64 under a float32 sum. If it counts, or is a mean, it has one batch.
void ScatterInOrder(const ScatterJob& job, const Tensor& target, bool counts_terms);

}  // namespace strew
