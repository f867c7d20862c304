// Kernels for edges whose rows are narrow.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/indexing.h"
#include "kernels/groups.h"

namespace strew {

// Reduces the source rows of each group in registers, and writes the group's row of `out`. It gives
// the bits of accumulate.h with a single table: float32 is summed in float64, and rounded once.
struct GroupedEdges {
  uint8_t* out;
  const uint8_t* source;
  const Groups* groups;
  const uint32_t* from;  // In the order of the groups, as are the weights.
  const float* weights;  // Null, unless float32 is summed.
  bool reads_self;       // Whether a row's old value takes part.
  bool divides;          // Whether it is a mean.
};

// Does the groups [begin, end).
using GroupedEdgesKernel = void (*)(const GroupedEdges& job, size_t begin, size_t end);

// Null if there is none. The source and the output both have `dtype`.
GroupedEdgesKernel GroupedEdgesKernelFor(Reduce reduce, DType dtype, size_t width, bool weighted);

// Three lists with an entry for each of some edges.
struct EdgeLists {
  uint32_t* from;
  uint32_t* to;
  uint32_t* positions;
};

// Of the edges [begin, end), lists those that end in the rows [first_row, end_row), and returns how
// many there are. It may write four more entries of each list.
size_t KeepEdgesIntoRows(const uint32_t* from, const uint32_t* to, size_t begin, size_t end,
                         size_t first_row, size_t end_row, EdgeLists kept);

}  // namespace strew
