// The numbers and names by which model files give dtypes and reductions. Bridges read them in
// attributes, and the TypeScript loaders get the same tables through web/generated/boundary.ts.
#pragma once

#include <initializer_list>

#include "core/dtype.h"

namespace strew {

struct DTypeCode {
  int number;
  DType dtype;
};

// ONNX's TensorProto.DataType.
inline constexpr DTypeCode kOnnxDTypes[] = {
    {1, DType::kFloat32},  {2, DType::kUint8},    {3, DType::kInt8},    {4, DType::kUint16},
    {5, DType::kInt16},    {6, DType::kInt32},    {7, DType::kInt64},   {9, DType::kBool},
    {10, DType::kFloat16}, {11, DType::kFloat64}, {12, DType::kUint32}, {13, DType::kUint64}};
inline constexpr int kOnnxString = 8;

// TFLite's TensorType. Its name for each is the dtype's own, in capitals.
inline constexpr DTypeCode kTfliteDTypes[] = {
    {0, DType::kFloat32},  {1, DType::kFloat16}, {2, DType::kInt32},   {3, DType::kUint8},
    {4, DType::kInt64},    {6, DType::kBool},    {7, DType::kInt16},   {9, DType::kInt8},
    {10, DType::kFloat64}, {12, DType::kUint64}, {15, DType::kUint32}, {16, DType::kUint16}};

// The `reduction` of ONNX's scatters, in the order of Reduce.
inline constexpr std::initializer_list<const char*> kOnnxReductions = {"none", "add", "mul", "min",
                                                                       "max"};

}  // namespace strew
