// Element types, and every rule for which dtype an op works in when its operands have different
// ones. JavaScript decides only the dtypes of plain values, in web/runtime/plain-numbers.ts.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew {

// The order matters: promotion and the predicates below compare these values. A stored bool is
// always 0 or 1.
enum class DType : int32_t {
  kBool,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kFloat16,
  kFloat32,
  kFloat64,
};
inline constexpr int kDTypeCount = 12;
inline constexpr const char* kDTypeNames[kDTypeCount] = {"bool",   "int8",    "uint8",   "int16",
                                                         "uint16", "int32",   "uint32",  "int64",
                                                         "uint64", "float16", "float32", "float64"};

constexpr bool IsFloat(DType dtype) { return dtype >= DType::kFloat16; }
constexpr bool IsInteger(DType dtype) { return dtype != DType::kBool && !IsFloat(dtype); }
constexpr bool IsSignedInteger(DType dtype) {
  return IsInteger(dtype) && static_cast<int>(dtype) % 2 == 1;
}

inline size_t SizeOf(DType dtype) {
  static constexpr uint8_t kSizes[kDTypeCount] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
  return kSizes[static_cast<int>(dtype)];
}

// The type that arithmetic on `dtype` is carried out in.
constexpr DType ComputeType(DType dtype) {
  return dtype == DType::kFloat16 ? DType::kFloat32 : dtype;
}

// Like ComputeType, but also widens narrow integers, for kernels that have only 32- and 64-bit
// lanes.
inline DType WideComputeType(DType dtype) {
  if (SizeOf(dtype) >= 4) return dtype;
  return IsFloat(dtype) ? DType::kFloat32 : DType::kInt32;
}

// The result type of a function with fractional values, such as exp.
constexpr DType FloatType(DType dtype) { return IsFloat(dtype) ? dtype : DType::kFloat32; }

const char* NameOf(DType dtype);

struct DTypePair {
  DType a;
  DType b;
};

// The dtype that holds both. It fails for uint64 with a signed integer, since none does.
DType Promote(DType a, DType b);

// The dtype of a true quotient. Two integers give float32, or float64 if either has 64 bits.
DType QuotientType(DType a, DType b);

// What two operands are converted to for a comparison, so that neither value changes. That is one
// dtype, or else an integer and a float of the same width, or int64 and uint64.
DTypePair ComparedTypes(DType a, DType b);

// A 64-bit integer dtype that holds every value of the integer or bool `dtype`.
constexpr DType WidestInteger(DType dtype) {
  return dtype == DType::kUint64 ? dtype : DType::kInt64;
}

}  // namespace strew
