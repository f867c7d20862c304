// Kernels that write or reduce rows into a table.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/indexing.h"

namespace strew {

// For each of `planes` tables, and each pick e in order:
//   out[to[e]] = reduce(out[to[e]], source[from[e]] * weights[e])
// Picks outside the `row_count` rows from `first_row` are passed over, which takes in kSkipped.
struct RowScatter {
  uint8_t* out;
  const uint8_t* source;
  const uint32_t* to;
  const uint32_t* from;    // Or null, for e itself.
  const uint8_t* weights;  // Or null. Of the dtype of `source`.
  size_t count;
  size_t width;
  size_t row_bytes;
  size_t source_row_bytes;  // PutRows takes 0 to repeat one row.
  uint32_t first_row;
  uint32_t row_count;
  size_t planes;
  size_t plane_bytes;
};

using ScatterKernel = void (*)(const RowScatter& scatter);

// Replaces; takes no weights.
void PutRows(const RowScatter& scatter);

// A mean is summed. The dtypes are the same, and not float16 unless it replaces; or float32 is
// summed into float64.
ScatterKernel ScatterKernelFor(Reduce reduce, DType source, DType target);

// An integer sum of 32 or 64 bits that watches for overflow, as the kernels of overflow.h do. It
// returns whether the totals are certainly exact. `weight_bits` are the weights' MagnitudeBits.
using WatchedScatterKernel = bool (*)(const RowScatter& scatter, int weight_bits);
WatchedScatterKernel WatchedScatterKernelFor(DType dtype);

// A float32 sum into one whole table, of rows up to kWidestCountedSum wide, that also counts each
// pick on its row's counter. It starts at pick `first`, and returns the position of the next one
// that fills a block (totals.h), which it has added, or else `count`. Only rows of one value may
// have `from` or weights.
inline constexpr size_t kWidestCountedSum = 4;
size_t SumUntilBlockIsFull(const RowScatter& scatter, size_t first, uint8_t* counters);

// Divides each float row whose count is not 0 by its count plus `extra`.
void DivideRows(uint8_t* rows, DType dtype, const uint32_t* counts, uint32_t extra, size_t count,
                size_t width);

}  // namespace strew
