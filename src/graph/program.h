// A Program is a compiled graph: its live operations, with constants folded. It owns all that it
// needs, so it may outlive the graph. Shapes may still be unknown. A run lowers the operations to
// steps for the shapes of its feeds (lowering.h), and caches the result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/array.h"
#include "core/shared.h"
#include "core/string.h"
#include "graph/graph.h"
#include "graph/stage_cache.h"

namespace strew {

// What a program knows about one of its values, besides its shape and dtype.
struct Slot {
  String name;
  String feed;  // For an input: the name that it is fed under.
  // The last operation that computes it or reads its elements, or kNone if there is none.
  int32_t last_use = kNone;
  bool is_needed = false;  // Whether some output depends on it.
  // Whether it is a cast or dequantised table that only gathers read; see gathered_tables.h.
  bool is_gathered_table = false;
};

// The notes of each stage of a run.
using RunNotes = Array<Shared<const Array<StepNote>>>;

struct Program {
  Array<Operation> operations;
  Array<Slot> slots;
  // One for each slot. Constants have storage, and the rest have what the graph inferred.
  Array<Value> values;
  // The first slots are the graph's inputs, in order.
  size_t feed_count = 0;
  Array<ValueId> outputs;

  StageCache stages;
  RunNotes last_run;  // The last run that succeeded.

  // Lowering adds slots past the end of `values`, and those are never constants.
  bool IsConstant(ValueId slot) const {
    return static_cast<size_t>(slot) < values.size() && values[slot].tensor.storage;
  }
};

// Removes dead nodes and folds constants. All other passes wait until the feeds' shapes are known.
Program Compile(const Graph& graph, std::span<const ValueId> outputs);

// Sets each slot's `last_use` from the operations and the outputs.
void MarkLastUses(Program& program);

// `feeds` has an entry for each of the graph's inputs; one that no output needs may be null.
using Feeds = std::span<const Tensor* const>;

// Runs on wasm, and gives the outputs in order.
Array<Tensor> Run(Program& program, Feeds feeds);

}  // namespace strew
