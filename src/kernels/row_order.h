// The first so many elements of a row, in order: all that sort, argsort and topk ask.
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
  uint64_t worst;  // An element that none comes after, NaN aside.
};

// A multiple of 64.
uint64_t ScratchBytesFor(const RowOrder& order);

// Orders `rows` rows, one after another. Either of `values` and `indices` may be null.
void OrderRows(const RowOrder& order, const uint8_t* source, size_t rows, uint8_t* scratch,
               bool may_split, uint8_t* values, uint32_t* indices);

}  // namespace strew
