// The inner loops of narrow scatters, which keep their running totals in a table of short records.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/indexing.h"

namespace strew {

// For each pick e in order, and each column c below `width`:
//   table[rows[e]][c] = reduce(table[rows[e]][c], updates[e][c])
struct Accumulation {
  uint8_t* table;
  size_t stride;  // The elements from one record of the table to the next.
  const uint32_t* rows;
  const uint8_t* updates;
  size_t count;
  size_t width;
  bool adds_ones = false;  // Each pick also has an update of 1, for the column after the others.
};

using AccumulateKernel = void (*)(const Accumulation& job);

// `reduce` is a sum, a minimum or a maximum, and the dtypes have 32 or 64 bits. Only a sum may have
// a table that is wider than its updates, and a sum of float32 must.
AccumulateKernel AccumulateKernelFor(Reduce reduce, DType updates, DType table);

// Runs `kernel` on row numbers that may be kSkipped. Those picks go to the kSpareRows records from
// `spare_row` on, which is cheaper than a branch that cannot be predicted.
void AccumulateWithSkips(AccumulateKernel kernel, Accumulation job, size_t update_bytes,
                         uint32_t spare_row);

}  // namespace strew
