// A region runs several ops as one pass over their rows, a block of rows at a time. A block is
// small enough to stay in cache, so the values between the ops never reach main memory.
//
// Ops describe themselves as formulas (formula.h), RegionBuilder joins those into one list of
// instructions, LayOut decides where each result is kept, and RunRegion interprets the list. Each
// instruction is a precompiled vector loop over the block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/array.h"
#include "core/tensor.h"
#include "regions/generator/generated_body.h"
#include "regions/instruction.h"

namespace strew {

// Where an instruction's result for the current block is kept.
enum class Location : uint8_t {
  kNowhere,  // The instruction is dead.
  kShared,   // In scratch space that is filled once and read by all threads.
  kPrivate,  // In the scratch space of the thread that runs the block.
  kTensor,   // In one of the region's inputs or outputs.
  kWave,     // In a buffer that collects a wave of blocks for a sink; see region.cc.
  kTable,    // In the table of a kAccumulate that belongs to the block's part; see region.cc.
};

// An instruction, with what LayOut has decided for it.
struct PlacedInstruction : Instruction {
  Location location = Location::kNowhere;
  // In bytes, from the start of the shared or the private scratch space.
  size_t offset = 0;
  // The elements that it has for each row of the region, or in all if it is invariant. Zero marks a
  // tiled scalar that only maps read: they take it with a stride of 0.
  size_t row_size = 0;
  // How many of its own `rows` make one row of the region.
  size_t subrows = 0;
  // A kStore whose destination this instruction writes directly, which saves the copy.
  InstructionId stored_by = kNoInstruction;
  // An input whose storage becomes this instruction's output, if nobody else holds it at run time.
  int32_t reused_input = -1;
};

struct Region {
  size_t rows = 0;
  size_t block_rows = 0;
  Array<PlacedInstruction> instructions;  // Each comes after its operands.
  Array<InstructionId> prologue;          // What runs once, before the first block.
  Array<InstructionId> body;              // What runs on every block.
  size_t shared_bytes = 0;
  size_t private_bytes = 0;  // For each thread.
  size_t block_bytes = 0;    // What the body writes for one block, as a measure of its work.
  // The only part that changes from run to run.
  Shared<GeneratedBody> generated = Shared<GeneratedBody>::Make();

  const PlacedInstruction& operator[](InstructionId id) const { return instructions[id]; }
};

// `outputs` come with their shapes and dtypes, but no storage. The error for a bad index or an
// overflow does not say which op failed; the caller finds that out by running the ops one by one.
void RunRegion(const Region& region, std::span<const Tensor* const> inputs,
               std::span<Tensor> outputs);

}  // namespace strew
