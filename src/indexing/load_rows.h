// Kernels exist for only a few dtypes. RowLoader lets them read any table, by converting or
// decoding a few rows at a time into a small buffer, so that no op has to convert a whole table.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/tensor.h"
#include "kernels/coded_rows.h"

namespace strew {

class RowLoader {
 public:
  RowLoader() = default;
  // Loads rows of `width` elements as `dtype`. A table of rank 0 stands for rows that hold its
  // value throughout. `coded` says how to decode a quantised table, which LoadRun cannot read.
  RowLoader(const Tensor& table, const CodedRows* coded, size_t width, DType dtype,
            size_t most_rows);

  // The most rows that one load may take: as many as fit the first-level cache, but at least one.
  size_t capacity() const { return capacity_; }

  // Each returns the rows end to end, in a buffer that the next load overwrites. Load takes the
  // listed rows, with zeros for kSkipped. LoadRun takes consecutive rows.
  const uint8_t* Load(const uint32_t* rows, size_t count) const;
  const uint8_t* LoadRun(size_t first, size_t count) const;

 private:
  const Tensor* table_ = nullptr;
  const CodedRows* coded_ = nullptr;
  size_t width_ = 0;
  size_t capacity_ = 0;
  Tensor picked_;  // The gathered rows before their cast. With no cast, it shares `loaded_`.
  Tensor loaded_;
};

}  // namespace strew
