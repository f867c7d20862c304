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

DType QuotientType(DType a, DType b) {
  if (IsFloat(a) || IsFloat(b)) return Promote(a, b);
  return std::max(SizeOf(a), SizeOf(b)) == 8 ? DType::kFloat64 : DType::kFloat32;
}

DTypePair ComparedTypes(DType a, DType b) {
  const DType lower = std::min(a, b);
  const DType higher = ComputeType(std::max(a, b));
  const auto in_order = [&](DType for_lower, DType for_higher) {
    return a < b ? DTypePair{for_lower, for_higher} : DTypePair{for_higher, for_lower};
  };
  if (higher == DType::kUint64 && IsSignedInteger(lower)) return in_order(DType::kInt64, higher);
  // A float holds every integer of half its width, but no wider one.
  if (IsInteger(lower) && IsFloat(higher) && SizeOf(lower) >= SizeOf(higher)) {
    return in_order(lower, SizeOf(lower) == 8 ? DType::kFloat64 : higher);
  }
  const DType common = ComputeType(Promote(a, b));
  return {common, common};
}

}  // namespace strew
