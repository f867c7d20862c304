// Reading the rows of a quantised table. Each 8-bit or 4-bit code stands for the float32 value
// `code * scale + bias`.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

// How codes are stored. With kNibbles, two unsigned 4-bit codes share a byte, and the first is in
// its low half.
enum class Coding : uint8_t { kNone, kInt8, kUint8, kNibbles };

// The scales or the biases of a table: one for each row or, if `is_lone`, a single value for all.
struct RowValues {
  const void* data;
  DType dtype = DType::kFloat32;
  bool is_lone = true;
};

inline constexpr float kNoScale = 1;
inline constexpr float kNoBias = 0;

struct CodedRows {
  Coding coding = Coding::kNone;
  const uint8_t* codes = nullptr;
  size_t bytes = 0;
  size_t width = 0;
  RowValues scales{&kNoScale};
  RowValues biases{&kNoBias};

  // This table, or null if it is not quantised.
  const CodedRows* get() const { return coding != Coding::kNone ? this : nullptr; }
  bool has_biases() const { return biases.data != &kNoBias; }
  size_t row_bytes() const { return coding == Coding::kNibbles ? width / 2 : width; }
};

// Both read the `count` rows that are listed in `rows`; or, if that is null, those from `first` on.
// A row number of kSkipped gives 0, or the float32 whose bits are `fill`.
void ReadRowValues(const RowValues& values, const uint32_t* rows, size_t first, size_t count,
                   float* out);
void DecodeRows(const CodedRows& table, const uint32_t* rows, size_t first, size_t count,
                float* out, uint64_t fill = 0);

}  // namespace strew
