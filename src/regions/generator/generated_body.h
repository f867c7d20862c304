// The generated form of a region's body.
//
// The interpreter stores and loads every intermediate result, which costs more than the arithmetic
// when rows are narrow. So once a region has done enough work, each run of neighbouring
// instructions that the generator knows is compiled to one loop. Whatever lies between those runs,
// such as `exp` or a wide row, stays with the interpreter's kernels, and so does a last block whose
// rows are no multiple of four. Both give the same bits, so a run may switch between them freely.
//
// If the whole body is generated, it no longer needs blocks that fit the cache. It then takes a
// span of many blocks in one call, since the processor's prefetching starts over at each call.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/array.h"
#include "regions/generator/modules.h"
#include "regions/instruction.h"

namespace strew {

struct Region;

class GeneratedBody {
 public:
  // The compiled form of `count` instructions of the body, from position `first` on. A `count` of
  // 0 marks a loop that only computes `early_results` for the next one. As those are written ahead
  // of their turn, each needs scratch space of its own, with room for a whole span.
  struct Run {
    size_t first;
    size_t count;
    generator::Module module;
    Array<uint32_t> arguments;
    Array<InstructionId> early_results;
  };

  // Call this in each run of the region, after its prologue, with the addresses of the results. It
  // generates the code once that is worth its cost.
  void Prepare(const Region& region, uint8_t* const* addresses);
  // In the order of the body.
  const Array<Run>& runs() const { return runs_; }
  // How many neighbouring blocks one call of the runs can take, or 0 if they leave some of the body
  // to the interpreter. In such a span they read every input where it lies, never from a copy.
  size_t span_blocks() const { return span_blocks_; }
  // For `explain`: whether the region ran as generated code, and if not, why.
  const char* Describe() const;

 private:
  uint64_t work_so_far_ = 0;
  bool is_prepared_ = false;
  Array<Run> runs_;
  size_t span_blocks_ = 0;
  // A guard: the code holds only while the region picks these same columns.
  Array<uint32_t> picked_columns_;
};

}  // namespace strew
