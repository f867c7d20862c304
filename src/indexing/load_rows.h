// The rows of a table as the dtype that a kernel computes in, a few at a time. No op converts a
// whole table in order to read some of it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/tensor.h"
#include "kernels/coded_rows.h"

namespace strew {

class RowLoader {
 public:
  RowLoader() = default;
  // A table of rank 0 stands for rows that hold its value throughout. `coded`, if given, says
  // what the table's bytes stand for, and is only for Load.
  RowLoader(const Tensor& table, const CodedRows* coded, size_t width, DType dtype,
            size_t most_rows);

  // How many rows one load may take. They stay in the first-level cache, if one does.
  size_t capacity() const { return capacity_; }

  // The rows end to end, valid until the next load: those listed, with zeros for kSkipped; or a
  // run.
  const uint8_t* Load(const uint32_t* rows, size_t count) const;
  const uint8_t* LoadRun(size_t first, size_t count) const;

 private:
  const Tensor* table_ = nullptr;
  const CodedRows* coded_ = nullptr;
  size_t width_ = 0;
  size_t capacity_ = 0;
  Tensor picked_;
  Tensor loaded_;
};

}  // namespace strew
