// The segment kernel: the reduction of RowScatter, an output row at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/indexing.h"
#include "kernels/coded_rows.h"
#include "kernels/groups.h"

namespace strew {

// Reduces the source rows of each group into its row of a float32 table.
struct GroupedScatter {
  float* out;
  size_t row_count;
  size_t width;
  const uint8_t* source;
  size_t source_bytes;
  DType source_dtype;
  Coding coding;
  const Groups* groups;
  const uint32_t* from;  // In the order of the groups, as are the weights.
  const float* weights;  // Or null.
  const float* scales;   // For codes, one for each pick.
  const float* biases;   // Likewise, or null.
  size_t heads;          // How many weights a pick has, each for its own part of the row.
  Reduce reduce;
  bool reads_self;  // Whether a row's old value takes part.
  bool fills;       // Whether rows without picks are set to `fill`.
  uint64_t fill;
};

// Rows, and their parts under one weight, are at least 4 wide, or single values in a float32 sum.
// Float32 can be summed, and compared without weights. Float16 can be summed into a table that is
// filled, and so can codes, 16 wide or more.
bool HasGroupedKernel(Reduce reduce, DType source, bool is_coded, size_t width, size_t heads,
                      bool weighted, bool fills);

// Does groups [begin, end), with the empty rows before each, and those after the very last. Returns
// false, leaving rubbish, if it met a value that its row format does not load exactly.
bool ReduceGroups(const GroupedScatter& scatter, size_t begin, size_t end);

}  // namespace strew
