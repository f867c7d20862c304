// Several ops as one pass over their rows. Each term is a precompiled vector loop over a block that
// stays in cache, so no code is generated, and nothing between the ops exists in full.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/array.h"
#include "core/tensor.h"
#include "regions/term.h"

namespace strew {

// Where the present block of a term lies.
enum class Home : uint8_t {
  kNowhere,  // Nothing needs it.
  kShared,   // In scratch space that all threads read.
  kPrivate,  // In each thread's own.
  kTensor,   // In an input or an output.
  kWave,     // In a buffer that holds some blocks, until a sink takes them.
};

struct Placed {
  Term term;
  Home home = Home::kNowhere;
  size_t offset = 0;           // In scratch space.
  size_t row_size = 0;         // Elements in one row of the region, or in all of a whole term.
  size_t row_parts = 0;        // Likewise, its own `rows`.
  TermId stored_by = kNoTerm;  // A store in whose place it is computed.
  // For a sink or a store: an input whose storage it may take, if nobody else holds that.
  int32_t donor = -1;
};

struct Region {
  size_t rows = 0;
  size_t block_rows = 0;
  Array<Placed> terms;  // Each follows its sources.
  Array<TermId> once;   // What runs before the first block, in order,
  Array<TermId> each;   // and on every block.
  size_t shared_bytes = 0;
  size_t private_bytes = 0;
  size_t block_bytes = 0;  // What the terms of one block write.
};

// `outputs` come with their shapes and dtypes. A bad index is an error that does not say which.
void RunRegion(const Region& region, std::span<const Tensor* const> inputs,
               std::span<Tensor> outputs);

}  // namespace strew
