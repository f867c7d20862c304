// Finds the first `kept` elements of a row in sorted order, with their positions. sort, argsort and
// topk are all built on this.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew {

struct RowOrder {
  DType dtype;
  size_t length;
  size_t kept;  // At least 1.
  bool descending;
  uint64_t worst;  // The bits of a value that sorts last, NaN aside.
};

// The size of the scratch space that OrderRows needs, which is a multiple of 64.
uint64_t ScratchBytesFor(const RowOrder& order);

// Orders `rows` rows, one after another. Either of `values` and `indices` may be null.
void OrderRows(const RowOrder& order, const uint8_t* source, size_t rows, uint8_t* scratch,
               bool may_split, uint8_t* values, uint32_t* indices);

}  // namespace strew
