// The scatter kernel for picks that have been sorted by their output row (see kernels/groups.h). It
// computes what kernels/scatter.h does, but finishes one output row at a time, in registers.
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
  // The source row of each pick. It and the next three arrays are in the order of the groups.
  const uint32_t* from;
  const float* weights;  // Or null.
  const float* scales;   // For a quantised source: the scale of each pick's row.
  const float* biases;   // The bias of each pick's row, or null.
  size_t heads;          // How many weights a pick has, each for its own part of the row.
  Reduce reduce;
  bool reads_self;  // Whether a row's old value takes part.
  bool fills;       // Whether rows without picks are set to `fill`.
  uint64_t fill;
};

// Whether ReduceGroups supports a job. Each head of a row must be at least 4 wide.
// A float32 source can be summed, or reduced by min or max if it has
// no weights. Float16 and quantised sources can only be summed, into an output that starts from
// `fill`; quantised rows must be at least 16 wide.
bool HasGroupedKernel(Reduce reduce, DType source, bool is_coded, size_t width, size_t heads,
                      bool weighted, bool fills);

// Reduces the groups [begin, end). It also fills the empty rows before each of them, and after the
// last group of all. It returns false if a float16 source holds an infinity or NaN, which
// Float16Rows cannot load; the output is then invalid.
bool ReduceGroups(const GroupedScatter& scatter, size_t begin, size_t end);

}  // namespace strew
