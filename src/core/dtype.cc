#include "core/dtype.h"

#include <algorithm>

#include "core/error.h"

namespace strew {

const char* NameOf(DType dtype) { return kDTypeNames[static_cast<int>(dtype)]; }

DType Promote(DType a, DType b) {
  const DType higher = std::max(a, b);
  if (!IsInteger(higher) || IsSignedInteger(higher) || !IsSignedInteger(std::min(a, b))) {
    return higher;
  }
  if (higher == DType::kUint64) {
    Fail(Code::kDType, "no dtype holds both {} and {}; cast one of them first", a, b);
  }
  // An unsigned type is followed by the signed type of twice its width.
  return static_cast<DType>(static_cast<int>(higher) + 1);
}

}  // namespace strew
