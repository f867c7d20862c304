// Kernels that write or reduce rows into a table.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/indexing.h"
#include "kernels/groups.h"

namespace strew {

// For each of `planes` tables, and each pick e in order:
//   out[to[e]] = reduce(out[to[e]], source[from[e]] * weights[e])
// Picks outside the `row_count` rows from `first_row` are passed over, which takes in kSkipped.
struct RowScatter {
  uint8_t* out;
  const uint8_t* source;
  const uint32_t* to;
  const uint32_t* from;    // Or null, for e itself.
  const uint8_t* weights;  // Or null. Of the dtype of `out`.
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

// A mean is summed. A float16 source goes into a float32 table, any other into its own dtype.
ScatterKernel ScatterKernelFor(Reduce reduce, DType source);

// Divides each float row whose count is not 0 by its count plus `extra`.
void DivideRows(uint8_t* rows, DType dtype, const uint32_t* counts, uint32_t extra, size_t count,
                size_t width);

// The same reduction into one float32 plane at least 4 wide, a row at a time.
struct GroupedScatter {
  RowScatter rows;
  const Groups* groups;
  bool reads_self;  // Whether a row's old value takes part.
  bool divides;     // Whether the sum becomes a mean.
  bool fills;       // Whether rows without picks are set to `fill`.
  uint64_t fill;
};

// Does groups [begin, end), with the empty rows before each, and those after the very last.
using GroupedKernel = void (*)(const GroupedScatter& scatter, size_t begin, size_t end);

// For sum, mean, min and max, from float32 or float16.
GroupedKernel GroupedKernelFor(Reduce reduce, DType source, bool weighted);

}  // namespace strew
