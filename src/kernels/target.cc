#include "kernels/target.h"

#include <hwy/highway.h>
#include <hwy/targets.h>

namespace strew {

const char* SimdTargetName() { return hwy::TargetName(HWY_STATIC_TARGET); }

}  // namespace strew
