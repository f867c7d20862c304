// Scatter kernels that take the picks in their original order, and update each row of the output in
// memory. kernels/grouped.h has the kernel for picks that are sorted by row.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/indexing.h"

namespace strew {

// For each of `planes` tables, and each pick e in order, out[to[e]] becomes reduce(out[to[e]],
// source[from[e]] * weights[e]).
//
// Only the `row_count` rows from `first_row` on are written, and picks of any other row are
// ignored. That lets threads split the output between them, and it drops kSkipped without a test of
// its own.
struct RowScatter {
  uint8_t* out;
  const uint8_t* source;
  const uint32_t* to;
  const uint32_t* from;    // If null, pick e reads source row e.
  const uint8_t* weights;  // May be null. They have the dtype of `source`.
  size_t count;
  size_t width;
  size_t row_bytes;
  size_t source_row_bytes;  // PutRows accepts 0, which repeats a single source row.
  uint32_t first_row;
  uint32_t row_count;
  size_t planes;
  size_t plane_bytes;
};

using ScatterKernel = void (*)(const RowScatter& scatter);

// Overwrites the rows, so the last pick of a row wins. It takes no weights.
void PutRows(const RowScatter& scatter);

// The kernel for a mean only sums; DivideRows finishes it. The two dtypes must be equal, except
// that float32 can be summed into float64. Float16 is supported only for kReplace.
ScatterKernel ScatterKernelFor(Reduce reduce, DType source, DType target);

// An integer sum of 32 or 64 bits that watches for overflow, as the kernels of overflow.h do. It
// returns whether the totals are certainly exact. `weight_bits` are the weights' MagnitudeBits.
using WatchedScatterKernel = bool (*)(const RowScatter& scatter, int weight_bits);
WatchedScatterKernel WatchedScatterKernelFor(DType dtype);

// A float32 sum that also counts each row's picks, for the blocks of kernels/totals.h. It starts at
// pick `first`, and stops after adding a pick that completes a block. The result is the position of
// that pick, or `count` if there was none.
//
// It takes one whole table, with rows up to kWidestCountedSum wide. Only rows of one value may have
// `from` or weights.
inline constexpr size_t kWidestCountedSum = 4;
size_t SumUntilBlockIsFull(const RowScatter& scatter, size_t first, uint8_t* counters);

// Finishes a mean: divides each row by its count plus `extra`. A row whose count is 0 is left
// alone.
void DivideRows(uint8_t* rows, DType dtype, const uint32_t* counts, uint32_t extra, size_t count,
                size_t width);

}  // namespace strew
