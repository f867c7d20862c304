// Which steps go to a GPU. The host knows its kernels and their speed; this knows the graph.
#pragma once

#include "core/function_ref.h"
#include "graph/stage_builder.h"

namespace strew {

struct Placer {
  // Says in each step's note where it runs, and why.
  FunctionRef<void(StageBuilder& builder)> choose;
  // Whether every run of the program is placed alike, and ends before the next, so stages may be
  // kept.
  bool is_lasting = false;
};

// The memory that a step touches. Of a table, that is only the rows that are picked.
double BytesMovedBy(const Step& step);

// Its arithmetic, where that outweighs the memory.
double FlopsOf(const Step& step);

// In microseconds.
struct Times {
  double gpu = 0;
  double wasm = 0;
};

struct Costs {
  bool is_forced = false;
  double round_trip = 0;  // For a group's wait.
  double transfer = 0;    // For a byte.
  double runs = 1;  // A constant's upload is shared among as many runs to come as there have been.
  Times corrections = {1, 1};  // How many times longer than estimated each device has taken.
  // `gpu` is negative for a step that has no kernel.
  FunctionRef<Times(size_t step)> of_step;
};

using SlotTest = FunctionRef<bool(ValueId slot)>;

// Steps that have kernels and pass each other tensors are placed as one, where they are faster.
// Gives what all should take there, before correction.
Times PlaceByCost(StageBuilder& builder, const Costs& costs, SlotTest is_on_gpu);

// As with eager calls, what follows from a value that only the GPU has is made there.
void PlaceByInputs(StageBuilder& builder, SlotTest is_only_on_gpu);

}  // namespace strew
