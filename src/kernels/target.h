#pragma once

namespace strew {

// The name of the Highway target that the kernels were compiled for.
const char* SimdTargetName();

}  // namespace strew
